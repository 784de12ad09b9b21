#pragma once

#include <string_view>

namespace semel::gateway {

inline constexpr std::string_view kCacheStatusHeader = "X-Idempotency-Cache-Status";
inline constexpr std::string_view kReplayedHeader = "Idempotent-Replayed";

}  // namespace semel::gateway
