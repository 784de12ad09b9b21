#pragma once

#include <algorithm>
#include <utility>

#include "base/units.hpp"

namespace semel::net {

/// Pauses that double up to a ceiling.
class Backoff {
 public:
  Backoff(Duration first, Duration longest) : next_(first), longest_(longest) {}

  Duration next() { return std::exchange(next_, std::min(next_ * 2, longest_)); }

 private:
  Duration next_;
  Duration longest_;
};

}  // namespace semel::net
