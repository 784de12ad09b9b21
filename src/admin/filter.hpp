#pragma once

#include "admin/call.hpp"
#include "jobs/office.hpp"

namespace semel::admin {

/// By `core::Record::State`.
inline constexpr auto kStateNames = std::to_array<std::string_view>({"running", "done", "in-doubt", "released"});

/// Which records a listing is to have.
struct Filter {
  std::optional<core::Record::State> state;
  /// How their ids begin, in hex: with one of these, if there are any.
  std::vector<std::string> prefixes;
  /// It asks for a record by its id, and so also for one that has been released.
  bool by_id = false;
  std::string route;
  /// When the attempt started.
  Time since = Time::min();
  Time until = Time::max();
  std::optional<int> status;

  /// What to ask a store for.
  [[nodiscard]] std::vector<store::Selection> selections() const;
  [[nodiscard]] bool admits(const guard::Entry& entry, std::string_view its_route) const;
};

/// Says what is wrong with the query; or nothing. An unknown parameter is wrong, since to ignore it would list more
/// than was meant. `limit` and `cursor` are left for `list_page`.
std::string read_filter(const Query& query, const jobs::Office& office, Filter& filter);

}  // namespace semel::admin
