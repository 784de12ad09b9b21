#pragma once

#include <chrono>
#include <cstddef>

namespace semel {

using namespace std::chrono_literals;

using Duration = std::chrono::milliseconds;

/// Wall-clock time, as a store tells it.
using Time = std::chrono::sys_time<Duration>;

/// A hundred years: it outlasts every store, and unlike the type's maximum it can be added to a time.
inline constexpr Duration kForever = std::chrono::days(36525);

inline constexpr size_t kKiB = 1024;
inline constexpr size_t kMiB = 1024 * kKiB;
inline constexpr size_t kGiB = 1024 * kMiB;

}  // namespace semel
