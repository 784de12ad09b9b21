#pragma once

#include "store/postgres/connection.hpp"

namespace semel::store::postgres {

/// Tables that are versioned together.
struct Schema {
  /// The table that lists the versions which have been applied.
  std::string_view ledger;
  std::span<const char* const> migrations;
};

Schema store_schema();

struct Prepared {
  std::optional<Failure> failure{};
  /// The schema's version as it was found, and as it is now. 0 is no schema.
  int64_t found_version = 0;
  int64_t version = 0;
  bool fsync = true;
};

/// Checks that the server is fit for use, and brings the schema up to date. Any number of processes may do so at once.
/// A schema that is up to date needs no right to change it.
net::Task<Prepared> prepare(Connection& connection, Duration patience, Schema schema = store_schema());

/// Makes a failure `misconfigured`, and adds the advice, if it is about rights or names.
Failure with_advice(Failure failure, std::string_view advice);

/// Begins a transaction that must walk an index, even if the statistics still say that the table is tiny.
Statement insist_on_indexes();

}  // namespace semel::store::postgres
