#include "answer/marks.hpp"

#include "core/decisions.hpp"

namespace semel::answer {

bool Marks::displaces(std::string_view name) const {
  return iequals(name, core::kOutcomeHeader) || (!key.empty() && iequals(name, core::kKeyHeader)) ||
         (cache_status != CacheStatus::none && iequals(name, kCacheStatusHeader)) ||
         (replayed && iequals(name, kReplayedHeader));
}

void Marks::put_into(std::vector<Header>& headers) const {
  constexpr auto kStatuses = std::to_array<std::string_view>({"", "MISS", "HIT", "PENDING"});
  std::erase_if(headers, [this](const Header& header) { return displaces(header.name); });
  if (!key.empty()) headers.push_back({core::kKeyHeader, key});
  if (cache_status != CacheStatus::none) {
    headers.push_back({kCacheStatusHeader, kStatuses[static_cast<size_t>(cache_status)]});
  }
  if (replayed) headers.push_back({kReplayedHeader, "true"});
}

}  // namespace semel::answer
