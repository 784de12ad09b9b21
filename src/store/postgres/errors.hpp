// What libpq's and the server's errors mean.
#pragma once

#include <libpq-fe.h>

#include "store/postgres/connection.hpp"

namespace semel::store::postgres {

/// libpq's last message, on one line.
std::string message_of(const PGconn* connection);

/// Needs verbose errors, since libpq has no other way to tell the SQLSTATE of a failed login.
Failure login_failure(const PGconn* connection);

Failure statement_failure(const PGresult* result, bool is_commit);

}  // namespace semel::store::postgres
