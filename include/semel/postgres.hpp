// Exactly once, for work that is all in one PostgreSQL database.
#pragma once

#include "semel/guard.hpp"

struct pg_conn;

namespace semel {

enum class Isolation : std::uint8_t { session_default, read_committed, repeatable_read, serializable };

/// A guard that commits the claim, the handler's writes on `connection` and the response in one transaction. It rolls
/// back unless the response is to be kept, so neither an exception nor a crash leaves a doubt.
///
/// `guard` must be on a `postgres_store`, and `connection` must lead to the same database and schema, with no
/// transaction open. The handler must neither commit nor roll back. It serves one request at a time, and is cheap to
/// make for each.
Guard in_transaction(const Guard& guard, pg_conn* connection, Isolation isolation = Isolation::session_default);

}  // namespace semel
