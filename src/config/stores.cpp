#include "config/stores.hpp"

#include <fmt/core.h>

#include "store/postgres/url.hpp"
#include "store/redis/url.hpp"

namespace semel::config {
namespace {

constexpr std::string_view kMemoryStore = "memory://";

std::string read_directory(const Value& value) {
  // Two spellings of one directory must be one store.
  std::error_code error;
  const std::filesystem::path directory = std::filesystem::weakly_canonical(value.path(), error);
  if (error) value.fail(fmt::format("{} cannot be reached: {}", value.path().string(), error.message()));
  return directory.has_filename() ? directory : directory.parent_path();
}

}  // namespace

std::string read_store(const Value& value) {
  std::string text = value.text();
  if (store_kind(text) != StoreKind::embedded) {
    try {
      store_name(text);
    } catch (const std::invalid_argument& mistake) {
      value.fail(mistake.what());
    }
    return text;
  }
  if (text.find("://") == std::string::npos) return read_directory(value);
  value.fail(
      fmt::format("{}:// is no kind of store. Give a directory, or a URL that begins with redis://, rediss://, "
                  "redis+sentinel://, redis+cluster://, postgres:// or memory://",
                  before(text, ':')));
}

StoreKind store_kind(std::string_view address) {
  if (address == kMemoryStore) return StoreKind::memory;
  if (store::redis::has_scheme(address)) return StoreKind::redis;
  if (store::postgres::has_scheme(address)) return StoreKind::postgres;
  return StoreKind::embedded;
}

std::string store_name(const std::string& address) {
  switch (store_kind(address)) {
    case StoreKind::redis: return store::redis::parse_url(address).name;
    case StoreKind::postgres: return store::postgres::parse_url(address).name();
    case StoreKind::embedded:
    case StoreKind::memory: break;
  }
  return address;
}

}  // namespace semel::config
