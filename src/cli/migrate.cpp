#include <fmt/core.h>

#include "cli/commands.hpp"
#include "config/stores.hpp"
#include "net/loop.hpp"
#include "store/postgres/connector.hpp"
#include "store/postgres/schema.hpp"
#include "telemetry/audit/audit_table.hpp"

namespace semel::cli {
namespace {

namespace postgres = store::postgres;

constexpr Duration kMigrateTimeout = 10s;

net::Task<std::optional<postgres::Failure>> prepare_into(postgres::Prepared& prepared, postgres::Connection& connection,
                                                         postgres::Schema schema) {
  prepared = co_await postgres::prepare(connection, kMigrateTimeout, schema);
  co_return prepared.failure;
}

void migrate_schema(const postgres::Url& url, postgres::Schema schema, std::string_view title) {
  net::Loop loop;
  postgres::Prepared prepared;
  postgres::Connector connector(url, kMigrateTimeout, [&](postgres::Connection& connection) {
    return prepare_into(prepared, connection, schema);
  });
  if (const std::optional<postgres::Failure> failure = loop.run(connector.open()).failure) {
    throw std::runtime_error(fmt::format("cannot migrate {}: {}", url.name(), failure->message));
  }
  fmt::print("{}: the {} {} version {}\n", url.name(), title,
             prepared.version == prepared.found_version ? "already has" : "now has", prepared.version);
}

}  // namespace

int migrate(const config::Sources& sources) {
  const config::Settings settings = config::load(sources);
  const bool has_audit_table = postgres::has_scheme(settings.audit);
  std::set<std::string> addresses = settings.stores();
  std::erase_if(addresses, [](const auto& each) { return config::store_kind(each) != config::StoreKind::postgres; });
  if (addresses.empty() && !has_audit_table) {
    throw std::runtime_error(
        "only a PostgreSQL store or audit trail has a schema. Name one with --store postgres://... or --config");
  }
  for (const std::string& address : addresses) {
    migrate_schema(postgres::parse_url(address), postgres::store_schema(), "schema");
  }
  if (has_audit_table) migrate_schema(postgres::parse_url(settings.audit), telemetry::audit_schema(), "audit schema");
  return 0;
}

}  // namespace semel::cli
