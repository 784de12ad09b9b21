#pragma once

#include "library/engine.hpp"
#include "store/postgres/connection.hpp"

namespace semel::library {

/// The store's table, by blocking calls on the host's connection.
class Inbox {
 public:
  using Failure = store::postgres::Failure;

  Inbox(pg_conn* connection, const Engine& engine);

  /// Logs a failure, unless it is a conflict between transactions, which is no fault.
  store::postgres::Result run(const store::postgres::Statement& statement);

  store::Reply get(const store::RowId& id);

  /// Writes the row if there is none, or it has the `expected` revision; else says `found`. Until the transaction ends,
  /// other claims of that id fail at once, and do not wait.
  store::Reply put(const store::RowId& id, std::optional<store::Revision> expected, const store::Write& write);

  /// Unless no transaction is open.
  void roll_back();

 private:
  pg_conn* connection_;
  const Engine& engine_;
  std::string space_;
};

/// Fixed text for a caller.
std::string_view cause_of(const Inbox::Failure& failure);

}  // namespace semel::library
