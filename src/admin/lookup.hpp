#pragma once

#include "jobs/office.hpp"

namespace semel::admin {

inline constexpr std::string_view kBadId = "id must be 64 hex digits, as a listing gives it";

/// What came of looking for a record in every store.
struct Located {
  /// Set with `entry`.
  const jobs::Office::Desk* desk = nullptr;
  std::optional<guard::Entry> entry{};
  /// Another store has another attempt under this id, as happens once a route has changed stores.
  bool has_rival = false;
  /// Without an `entry`: why there may be one all the same; or empty.
  std::string failure{};
};

/// Of several records with one id, it takes that of `attempt`, or else the latest.
net::Task<Located> locate(const jobs::Office& office, store::RowId id, std::string attempt);

}  // namespace semel::admin
