#include "library/postgres/inbox.hpp"

#include "store/postgres/columns.hpp"
#include "store/postgres/errors.hpp"

namespace semel::library {
namespace {

namespace pg = store::postgres;

constexpr const char* kGet = R"sql(
SELECT now(), revision, updated_at, expires_at, unfinished, record, response
FROM idempotent_inbox WHERE id = $1 AND namespace = $2 AND expires_at > now())sql";

// `semel_apply` tries the same lock, shared, before it claims. An upsert also takes no predicate locks, so under
// SERIALIZABLE two keys never conflict.
constexpr const char* kPut = R"sql(
INSERT INTO idempotent_inbox AS inbox (
  id, namespace, key, method, path, payload_hash, status, http_status,
  created_at, updated_at, expires_at, revision, unfinished, record, response)
SELECT $1::bytea, $2::text, $3::text, $4::text, $5::text, $6::bytea, $7::text, $8::integer,
  moment, moment, moment + $9::interval, $10::bigint, $11::boolean, $12::bytea, $13::bytea
FROM date_trunc('milliseconds', clock_timestamp(), 'UTC') moment
WHERE pg_try_advisory_xact_lock(semel_lock($1::bytea))
ON CONFLICT (id, namespace) DO UPDATE SET
  key = excluded.key, method = excluded.method, path = excluded.path, payload_hash = excluded.payload_hash,
  status = excluded.status, http_status = excluded.http_status,
  created_at = CASE WHEN inbox.revision = $14::bigint THEN inbox.created_at ELSE excluded.created_at END,
  updated_at = excluded.updated_at, expires_at = excluded.expires_at, revision = excluded.revision,
  unfinished = excluded.unfinished, due_at = NULL, record = excluded.record, response = excluded.response
WHERE inbox.revision = $14::bigint OR inbox.expires_at <= excluded.updated_at
RETURNING CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END)sql";

/// Class 40 is a transaction that has to give way to another.
bool is_conflict(const pg::Failure& failure) { return failure.code.starts_with("40"); }

pg::Parameter revision_parameter(std::optional<store::Revision> revision) {
  return revision ? pg::Parameter(pg::bigint(static_cast<int64_t>(*revision))) : std::nullopt;
}

}  // namespace

std::string_view cause_of(const Inbox::Failure& failure) {
  if (failure.may_have_committed()) return "the connection to it broke";
  return is_conflict(failure) ? "the transaction conflicted with another" : "it reported an error";
}

Inbox::Inbox(pg_conn* connection, const Engine& engine)
    : connection_(connection), engine_(engine), space_(pg::space_in_table(engine.options().space)) {}

pg::Result Inbox::run(const pg::Statement& statement) {
  const pg::Binding bound(statement);
  PGresult* raw = PQexecParams(connection_, statement.sql, bound.count(), nullptr, bound.values.data(),
                               bound.sizes.data(), bound.formats.data(), pg::Binding::kBinary);
  pg::Result result{pg::Rows(raw)};
  const ExecStatusType status = PQresultStatus(raw);
  if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK) return result;

  Failure& failure = result.failure.emplace(pg::statement_failure(raw, false));
  // A server that is shutting down can report an error for a commit that it has made.
  if (PQstatus(connection_) != CONNECTION_OK) failure.kind = Failure::Kind::lost;
  if (!is_conflict(failure))
    engine_.log(Severity::error, "PostgreSQL failed a guarded transaction: " + failure.message);
  return result;
}

store::Reply Inbox::get(const store::RowId& id) {
  const pg::Result result = run({kGet, {std::string(as_text(id)), space_}});
  if (result.failure) return {.status = store::Reply::Status::not_sent, .cause = cause_of(*result.failure)};
  if (result.rows.size() == 0) return {store::Reply::Status::found};
  return {store::Reply::Status::found, pg::read_row(result.rows, 0, 1), result.rows.at(0, 0).time()};
}

store::Reply Inbox::put(const store::RowId& id, std::optional<store::Revision> expected, const store::Write& write) {
  using enum store::Reply::Status;
  const pg::Columns columns = pg::columns_of(write.value);
  const pg::Result result =
      run({kPut,
           {std::string(as_text(id)), space_, columns.key, columns.method, columns.path, columns.payload_hash,
            columns.status, columns.http_status, pg::interval(write.lifetime), revision_parameter(write.revision),
            pg::boolean(write.unfinished), std::string(columns.record), pg::Parameter(columns.response),
            revision_parameter(expected)}});
  if (result.failure)
    return {.status = is_conflict(*result.failure) ? found : not_sent, .cause = cause_of(*result.failure)};
  if (result.rows.size() == 0) return {.status = found, .cause = "the key has another holder"};
  return {applied};
}

void Inbox::roll_back() {
  const PGTransactionStatusType status = PQtransactionStatus(connection_);
  if (status != PQTRANS_IDLE && status != PQTRANS_UNKNOWN) run({"ROLLBACK"});
}

}  // namespace semel::library
