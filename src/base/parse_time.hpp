#pragma once

#include <ctime>

#include "base/text.hpp"
#include "base/units.hpp"

namespace semel {

/// The first and the last millisecond that a text stands for.
struct TimeSpan {
  Time first;
  Time last;
};

/// Reads a time as in RFC 3339, whose seconds may be left out; or a date, which stands for that whole day in UTC.
inline std::optional<TimeSpan> parse_time(std::string_view text) {
  namespace chrono = std::chrono;
  const std::string whole = upper(text);
  const char* rest = whole.c_str();
  std::tm parts{};
  const auto take = [&](const char* format) {
    const char* const next = strptime(rest, format, &parts);
    rest = next == nullptr ? rest : next;
    return next != nullptr;
  };

  if (text.find('-') != 4 || !take("%Y-%m-%d")) return std::nullopt;
  const chrono::year_month_day date = chrono::year(parts.tm_year + 1900) / (parts.tm_mon + 1) / parts.tm_mday;
  if (!date.ok()) return std::nullopt;
  Time time = chrono::sys_days(date);
  if (rest == whole.c_str() + whole.size()) return TimeSpan{time, time + chrono::days(1) - 1ms};

  if (!take("T%H:%M") && !take(" %H:%M")) return std::nullopt;
  if (take(":%S") && take(".")) {
    for (Duration unit = 100ms; is_digit(*rest); unit /= 10) time += unit * (*rest++ - '0');
  }
  if (!take("%z") || rest != whole.c_str() + whole.size()) return std::nullopt;
  time +=
      chrono::hours(parts.tm_hour) + chrono::minutes(parts.tm_min) + chrono::seconds(parts.tm_sec - parts.tm_gmtoff);
  return TimeSpan{time, time};
}

}  // namespace semel
