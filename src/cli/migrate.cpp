#include <fmt/core.h>

#include "cli/commands.hpp"
#include "config/stores.hpp"
#include "net/loop.hpp"
#include "store/postgres/connector.hpp"
#include "store/postgres/schema.hpp"

namespace semel::cli {
namespace {

namespace postgres = store::postgres;

constexpr Duration kMigrateTimeout = 10s;

net::Task<std::optional<postgres::Failure>> prepare_into(postgres::Prepared& prepared,
                                                         postgres::Connection& connection) {
  prepared = co_await postgres::prepare(connection, kMigrateTimeout);
  co_return prepared.failure;
}

void migrate_store(const postgres::Url& url) {
  net::Loop loop;
  postgres::Prepared prepared;
  postgres::Connector connector(url, kMigrateTimeout,
                                [&](postgres::Connection& connection) { return prepare_into(prepared, connection); });
  if (const std::optional<postgres::Failure> failure = loop.run(connector.open()).failure) {
    throw std::runtime_error(fmt::format("cannot migrate {}: {}", url.name(), failure->message));
  }
  fmt::print("{}: the schema {} version {}\n", url.name(),
             prepared.version == prepared.found_version ? "already has" : "now has", prepared.version);
}

}  // namespace

int migrate(const config::Sources& sources) {
  std::set<std::string> addresses = config::load(sources).stores();
  std::erase_if(addresses, [](const auto& each) { return config::store_kind(each) != config::StoreKind::postgres; });
  if (addresses.empty()) {
    throw std::runtime_error("only a PostgreSQL store has a schema. Name one with --store postgres://... or --config");
  }
  for (const std::string& address : addresses) migrate_store(postgres::parse_url(address));
  return 0;
}

}  // namespace semel::cli
