#include "store/postgres/database.hpp"

#include <fmt/core.h>

#include "store/postgres/batch.hpp"
#include "store/postgres/schema.hpp"

namespace semel::store::postgres {
namespace {

/// A new server process first has to read its catalogs and make its plans.
constexpr Duration kLeastVettingTime = 2s;

/// Such a commit keeps its server process after we have hung up. More tries would use up all of the server's.
constexpr const char* kFindStuckCommits = R"sql(
SELECT pid FROM pg_stat_activity
WHERE wait_event = 'SyncRep' AND query_start < now() - $1::interval
  AND usename = session_user AND application_name = current_setting('application_name'))sql";

net::Task<std::optional<Failure>> check_commits(Connection& connection, Duration timeout, Duration patience) {
  Statement statement{kFindStuckCommits, {interval(timeout / 2)}};
  const Result stuck = co_await connection.run(std::move(statement), patience);
  // Some sites hide the view. A broken connection shows at the next call.
  if (stuck.rows.size() == 0) co_return std::nullopt;
  co_return Failure{Failure::Kind::refused, "commits are waiting for a synchronous standby"};
}

}  // namespace

Database::Database(const std::string& address, RemoteOptions given)
    : url(parse_url(address)), options(std::move(given)), space(space_in_table(options.space)) {}

Connector Database::connector(ServerClock& clock) {
  return {url, options.timeout, [this, &clock](Connection& connection) { return vet(connection, clock); }};
}

net::Task<std::optional<Failure>> Database::vet(Connection& connection, ServerClock& clock) {
  const Duration patience = std::max(options.timeout, kLeastVettingTime);
  const Prepared prepared = co_await prepare(connection, patience);
  if (prepared.failure) co_return prepared.failure;
  if (prepared.version != prepared.found_version) {
    reporter.trouble("schema", Severity::info, fmt::format("the schema now has version {}", prepared.version));
  }
  if (prepared.fsync) {
    reporter.relief("fsync", "PostgreSQL runs with fsync=on again");
  } else {
    reporter.trouble("fsync", Severity::warning,
                     "PostgreSQL runs with fsync=off, so a power cut can forget keys and let requests run twice");
  }
  std::optional<Failure> failure = co_await check_commits(connection, options.timeout, patience);
  if (!failure) failure = co_await probe(connection, space, patience, clock);
  if (!failure) co_return std::nullopt;
  co_return with_advice(*failure, "This role needs SELECT, INSERT, UPDATE and DELETE on Semel's idempotent_inbox");
}

}  // namespace semel::store::postgres
