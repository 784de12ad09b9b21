#include "cli/stores.hpp"

#include <fmt/core.h>

#include "config/stores.hpp"
#include "net/loop.hpp"
#include "store/embedded/embedded_store.hpp"
#include "store/memory/memory_store.hpp"
#include "store/postgres/postgres_store.hpp"
#include "store/redis/redis_store.hpp"

namespace semel::cli {
namespace {

using config::StoreKind;
using telemetry::Level;

std::unique_ptr<store::Backend> open_directory(const std::string& directory, telemetry::Log& log) {
  // The default is relative, and a start in another directory would otherwise forget every key unnoticed.
  if (std::error_code error; !std::filesystem::exists(directory, error)) {
    log.write(Level::info, "creating a new store", {{"store", directory}});
  }
  const auto report = [&log, directory](std::string_view news) {
    log.write(Level::error, news, {{"store", directory}});
  };
  return store::open_embedded({.directory = directory, .report = report});
}

store::RemoteOptions remote_options(const std::string& address, const config::Settings& settings, telemetry::Log& log) {
  const auto report = [&log, name = config::store_name(address)](store::Severity severity, std::string_view news) {
    constexpr std::array kLevels{Level::info, Level::warn, Level::error};
    log.write(kLevels[static_cast<size_t>(severity)], news, {{"store", name}});
  };
  return {settings.rules.space, settings.store_timeout, report};
}

std::unique_ptr<store::Backend> open_unchecked(const std::string& address, const config::Settings& settings,
                                               telemetry::Log& log) {
  switch (config::store_kind(address)) {
    case StoreKind::embedded: return open_directory(address, log);
    case StoreKind::redis:
      return store::open_redis(store::redis::parse_url(address), remote_options(address, settings, log));
    case StoreKind::postgres: return store::open_postgres(address, remote_options(address, settings, log));
    case StoreKind::memory: break;
  }
  log.write(Level::warn, "keys are kept in memory only, so a restart forgets them");
  return store::open_memory();
}

}  // namespace

std::map<std::string, std::unique_ptr<store::Backend>> open_stores(const config::Settings& settings,
                                                                   telemetry::Log& log) {
  std::map<std::string, std::unique_ptr<store::Backend>> stores;
  for (const std::string& address : settings.stores()) {
    stores[address] = open_unchecked(address, settings, log);
    const std::string objection = net::Loop::current().run(stores[address]->connect()->inspect());
    if (objection.empty()) continue;
    throw std::runtime_error(fmt::format("cannot use the store {}: {}", config::store_name(address), objection));
  }
  return stores;
}

}  // namespace semel::cli
