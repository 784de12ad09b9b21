#pragma once

#include <set>

#include "store/store.hpp"

namespace semel::store {

/// The rows that are work, by when they are due.
class DueIndex {
 public:
  void replace(const RowId& id, const SharedRow& old, const SharedRow& next) {
    if (const std::optional<Time> due_at = old ? old->due_at : std::nullopt) entries_.erase({*due_at, id});
    if (const std::optional<Time> due_at = next ? next->due_at : std::nullopt) add(id, *due_at);
  }

  void add(const RowId& id, Time due_at) { entries_.emplace(due_at, id); }

  [[nodiscard]] Work find(size_t most, Time now) const {
    Work work{.total = entries_.size()};
    for (const auto& [due_at, id] : entries_) {
      if (due_at > now || work.due.size() == most) break;
      work.due.push_back(id);
    }
    return work;
  }

 private:
  std::set<std::pair<Time, RowId>> entries_;
};

}  // namespace semel::store
