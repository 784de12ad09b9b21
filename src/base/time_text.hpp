#pragma once

#include <string>

#include <fmt/chrono.h>

#include "base/units.hpp"

namespace semel {

/// RFC 3339 in UTC, as in `2027-01-03T14:05:09.120Z`.
inline std::string format_time(Time time) {
  const int64_t milliseconds = time.time_since_epoch().count();
  return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(milliseconds / 1000), milliseconds % 1000);
}

}  // namespace semel
