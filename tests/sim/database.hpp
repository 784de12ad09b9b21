#pragma once

#include <functional>

#include "guard/clerk.hpp"

namespace semel::sim {

/// The real memory store at the far end of a bad network. It does all that `store::Store` allows a store to do.
class Database final : public store::Backend {
 public:
  /// Each is absent if there is no row.
  using Watcher = std::function<void(const store::RowId&, const std::optional<guard::Entry>& before,
                                     const std::optional<guard::Entry>& after)>;

  Database();

  std::unique_ptr<store::Store> connect() override;

  /// These two take no time, and never fail.
  std::optional<guard::Entry> peek(const store::RowId& id);
  store::Reply commit(const store::RowId& id, std::optional<store::Revision> expected,
                      std::optional<store::Write> next);

  /// Is told of each change.
  Watcher watcher;

 private:
  std::unique_ptr<store::Backend> memory_;
  std::unique_ptr<store::Store> rows_;
};

}  // namespace semel::sim
