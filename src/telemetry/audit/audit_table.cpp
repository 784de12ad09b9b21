#include "telemetry/audit/audit_table.hpp"

#include "base/text.hpp"

namespace semel::telemetry {
namespace {

namespace postgres = store::postgres;

constexpr Duration kAuditLoginTimeout = 2s;
constexpr Duration kAuditPatience = 10s;

/// One that has been released never changes: add another. The columns are named as the members of a line are.
constexpr std::array kAuditMigrations{R"sql(
CREATE TABLE semel_audit (
  time      timestamptz NOT NULL,
  instance  text COLLATE "C" NOT NULL,
  sequence  bigint NOT NULL,
  event     text NOT NULL,
  actor     text NOT NULL,
  namespace text NOT NULL,
  route     text,
  method    text,
  path      text,
  key       text,
  id        text,
  attempt   uuid,
  status    integer,
  trace_id  text,
  remark    text,
  PRIMARY KEY (instance, sequence));
CREATE INDEX semel_audit_key ON semel_audit (key);
CREATE INDEX semel_audit_time ON semel_audit USING brin (time);)sql"};

/// With no conflict named, it needs no right but INSERT.
constexpr const char* kInsertLines = R"sql(
INSERT INTO semel_audit (time, instance, sequence, event, actor, namespace, route, method, path, key, id, attempt,
  status, trace_id, remark)
SELECT time, instance, sequence, event, actor, namespace, route, method, path, key, id, attempt, status, trace_id, remark
FROM json_populate_recordset(NULL::semel_audit, convert_from($1, 'UTF8')::json)
ON CONFLICT DO NOTHING)sql";

std::string as_json_array(std::string_view lines) {
  std::string array = "[";
  for_each_item(lines, '\n', [&](std::string_view line) { array.append(array.size() > 1 ? "," : "").append(line); });
  return array + "]";
}

}  // namespace

postgres::Schema audit_schema() { return {"semel_audit_migrations", kAuditMigrations}; }

AuditTable::AuditTable(postgres::Url url)
    : url_(std::move(url)),
      connector_(url_, kAuditLoginTimeout, [this](postgres::Connection& connection) { return vet(connection); }) {}

net::Task<std::string> AuditTable::inspect() {
  const postgres::Opened opened = co_await connector_.open();
  co_return opened.failure&& opened.failure->kind == postgres::Failure::Kind::misconfigured ? opened.failure->message
                                                                                            : "";
}

net::Task<std::optional<Courier::Failure>> AuditTable::carry(const Batch& batch) {
  if (!connection_ || !connection_->usable()) {
    postgres::Opened opened = co_await connector_.open();
    if (opened.failure) co_return Failure{opened.failure->message};
    connection_ = std::move(opened.connection);
  }
  const std::string array = as_json_array(batch.bytes);
  const postgres::Statement insert{kInsertLines, {holds_unicode_ ? array : postgres::printable(array)}};
  const postgres::Result result = co_await connection_->run(insert, kAuditPatience);
  if (!result.failure) co_return std::nullopt;
  connection_.reset();  // It may have become a standby, or lost the table.
  co_return Failure{result.failure->message};
}

net::Task<std::optional<postgres::Failure>> AuditTable::vet(postgres::Connection& connection) {
  const postgres::Schema schema = audit_schema();
  const postgres::Prepared prepared = co_await postgres::prepare(connection, kAuditLoginTimeout, schema);
  if (prepared.failure) co_return prepared.failure;
  const std::array statements{postgres::Statement{kInsertLines, {"[]"}},
                              postgres::Statement{"SELECT current_setting('server_encoding') = 'UTF8'"}};
  const postgres::Result result = co_await connection.transact(statements, kAuditLoginTimeout);
  if (result.failure) co_return postgres::with_advice(*result.failure, "This role needs INSERT on semel_audit");
  holds_unicode_ = result.rows.at(0, 0).boolean();
  co_return std::nullopt;
}

}  // namespace semel::telemetry
