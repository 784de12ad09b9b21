#include "store/postgres/expiry.hpp"

#include "store/postgres/schema.hpp"

namespace semel::store::postgres {
namespace {

constexpr int32_t kRowsPerSweep = 1000;
constexpr Duration kSweepInterval = 1s;
constexpr Duration kRoundLength = 60s;
constexpr Duration kSweepPatience = 60s;

/// A delete that a crash forgets is simply done again.
constexpr const char* kDoNotSync = "SET LOCAL synchronous_commit = off";

// Both skip what is locked, so gateways share the work and never wait for each other.
constexpr const char* kSweepFinished = R"sql(
WITH deleted AS (
  DELETE FROM idempotent_inbox WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM idempotent_inbox WHERE NOT unfinished AND expires_at BETWEEN $1 AND now()
    ORDER BY expires_at LIMIT $2::integer FOR UPDATE SKIP LOCKED))
  RETURNING expires_at)
SELECT count(*), max(expires_at) FROM deleted)sql";

constexpr const char* kSweepUnfinished = R"sql(
WITH deleted AS (
  DELETE FROM idempotent_inbox WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM idempotent_inbox WHERE unfinished AND expires_at BETWEEN $1 AND now()
    LIMIT $2::integer FOR UPDATE SKIP LOCKED))
  RETURNING expires_at)
SELECT count(*), $1 FROM deleted)sql";

/// Deletes without a pause until it has caught up, and moves `from` along.
net::Task<> sweep(Database& database, Connection& connection, const char* sql, Time& from) {
  for (int64_t deleted = kRowsPerSweep; deleted == kRowsPerSweep;) {
    const std::array statements{insist_on_indexes(), Statement{kDoNotSync},
                                Statement{sql, {timestamptz(from), integer(kRowsPerSweep)}}};
    const Result result = co_await connection.transact(statements, kSweepPatience);
    if (result.failure) {
      database.reporter.trouble("expiry", Severity::warning, "cannot delete expired rows: " + result.failure->message);
      co_return;
    }
    deleted = result.rows.at(0, 0).number();
    if (deleted > 0) from = result.rows.at(0, 1).time();
  }
  database.reporter.relief("expiry", "expired rows are deleted again");
}

/// The index keeps entries of deleted rows until a vacuum, so a sweep goes on from where the last one ended. Each round
/// begins at the start, for rows that were skipped, and also reads through the unfinished rows.
net::Task<> sweep_one_round(Database& database, Connection& connection) {
  Time from{};
  co_await sweep(database, connection, kSweepUnfinished, from);
  for (const net::Deadline end = net::after(kRoundLength); net::Clock::now() < end && connection.usable();) {
    co_await sweep(database, connection, kSweepFinished, from);
    co_await net::sleep(kSweepInterval);
  }
}

net::Task<> keep_sweeping(Database& database) {
  ServerClock clock;
  Connector connector = database.connector(clock);
  while (true) {
    co_await net::sleep(kSweepInterval);
    // The loops that serve requests report an outage.
    const Opened opened = co_await connector.open();
    if (!opened.connection) continue;
    // A server that has become read-only may no longer be the one to use, so each round connects anew.
    co_await sweep_one_round(database, *opened.connection);
  }
}

}  // namespace

Expiry::Expiry(Database& database) : sweeping_(keep_sweeping(database)) {}

}  // namespace semel::store::postgres
