#include "store/postgres/schema.hpp"

#include <fmt/core.h>

#include "store/postgres/migrations.hpp"

namespace semel::store::postgres {
namespace {

using Kind = Failure::Kind;

constexpr int64_t kOldestServer = 14;
constexpr Duration kMigrationPatience = 60s;

constexpr const char* kSurvey = R"sql(
SELECT current_setting('server_version_num')::integer / 10000, current_setting('transaction_read_only')::boolean,
  current_setting('fsync')::boolean, to_regclass($1::text) IS NOT NULL)sql";

/// The lock ends with its transaction, so it works through a pooler. The number spells "semel".
constexpr const char* kLock = "SELECT pg_advisory_xact_lock(x'73656d656c'::bigint)";

constexpr std::string_view kCreateLedger = R"sql(
CREATE TABLE IF NOT EXISTS {} (
  version integer PRIMARY KEY,
  applied_at timestamptz NOT NULL DEFAULT now()))sql";

constexpr std::string_view kApplyOnce = R"sql(
DO $migration$ BEGIN
  INSERT INTO {} (version) VALUES ({}) ON CONFLICT DO NOTHING;
  IF FOUND THEN {} END IF;
END $migration$)sql";

net::Task<std::optional<Failure>> migrate_to(Connection& connection, Schema schema, int64_t version) {
  const std::string create_ledger = fmt::format(kCreateLedger, schema.ledger);
  const std::string step =
      fmt::format(kApplyOnce, schema.ledger, version, schema.migrations[static_cast<size_t>(version - 1)]);
  const std::array<Statement, 3> statements{{{kLock}, {create_ledger.c_str()}, {step.c_str()}}};
  const Result result = co_await connection.transact(statements, kMigrationPatience);
  if (!result.failure) co_return std::nullopt;
  co_return with_advice(*result.failure,
                        "Semel's tables are missing or out of date. Run `semel migrate` as a role that may create "
                        "them, in a schema that is on this role's search_path");
}

}  // namespace

Schema store_schema() { return {"semel_migrations", migrations()}; }

net::Task<Prepared> prepare(Connection& connection, Duration patience, Schema schema) {
  Statement statement{kSurvey, {std::string(schema.ledger)}};
  const Result survey = co_await connection.run(statement, patience);
  if (survey.failure) co_return Prepared{survey.failure};
  if (const int64_t server = survey.rows.at(0, 0).number(); server < kOldestServer) {
    co_return Prepared{Failure{Kind::misconfigured,
                               fmt::format("it is PostgreSQL {}, and Semel needs {} or later", server, kOldestServer)}};
  }
  if (survey.rows.at(0, 1).boolean()) {
    co_return Prepared{Failure{Kind::refused, "the server is read-only, as a standby is", std::string(kReadOnly)}};
  }

  Prepared prepared{.fsync = survey.rows.at(0, 2).boolean()};
  if (survey.rows.at(0, 3).boolean()) {
    const std::string read_ledger = fmt::format("SELECT max(version) FROM {}", schema.ledger);
    statement = {read_ledger.c_str()};
    const Result ledger = co_await connection.run(statement, patience);
    if (ledger.failure) co_return Prepared{with_advice(*ledger.failure, "Grant this role SELECT on it")};
    prepared.version = prepared.found_version = ledger.rows.at(0, 0).number();
  }
  const int64_t latest = std::ssize(schema.migrations);
  if (prepared.version > latest) {
    prepared.failure = {Kind::misconfigured,
                        fmt::format("its schema has version {}, and this Semel knows only up to {}. Upgrade Semel",
                                    prepared.version, latest)};
  }
  while (!prepared.failure && prepared.version < latest) {
    prepared.failure = co_await migrate_to(connection, schema, prepared.version + 1);
    if (!prepared.failure) ++prepared.version;
  }
  co_return prepared;
}

Failure with_advice(Failure failure, std::string_view advice) {
  // Class 42 is a missing right or a name that is missing or taken, and 3F a search path with no schema.
  if (!failure.code.starts_with("42") && !failure.code.starts_with("3F")) return failure;
  return {Kind::misconfigured, fmt::format("{}. {}", failure.message, advice), failure.code};
}

Statement insist_on_indexes() {
  return {
      "SELECT set_config(name, 'off', true) "
      "FROM unnest(ARRAY['enable_seqscan', 'enable_bitmapscan', 'enable_sort', 'jit']) name"};
}

}  // namespace semel::store::postgres
