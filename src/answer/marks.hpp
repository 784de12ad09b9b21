// The headers by which an answer tells how it came about.
#pragma once

#include <vector>

#include "base/header.hpp"

namespace semel::answer {

inline constexpr std::string_view kCacheStatusHeader = "X-Idempotency-Cache-Status";
inline constexpr std::string_view kReplayedHeader = "Idempotent-Replayed";

enum class CacheStatus : uint8_t { none, miss, hit, pending };

struct Marks {
  /// As it was sent. Empty unless it is valid.
  std::string_view key{};
  CacheStatus cache_status = CacheStatus::none;
  bool replayed = false;

  /// Whether a header of this name, in the API's own answer, must not reach the caller.
  [[nodiscard]] bool displaces(std::string_view name) const;

  /// Removes what they displace, and adds them.
  void put_into(std::vector<Header>& headers) const;
};

}  // namespace semel::answer
