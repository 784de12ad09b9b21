// No Semel writes a number beyond these, so one that is read is damage.
#pragma once

#include "base/units.hpp"

namespace semel::core {

/// A job's is the sum of a few settings.
inline constexpr Duration kLongestStoredLease = 10 * kForever;
inline constexpr uint64_t kLargestNumberInANote = 1'000'000'000;

constexpr bool is_status_or_none(int status) { return status >= 0 && status <= 999; }

}  // namespace semel::core
