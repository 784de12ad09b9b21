#include "library/engine.hpp"
#include "library/policy.hpp"
#include "store/postgres/postgres_store.hpp"
#include "store/postgres/url.hpp"

namespace semel {

Store postgres_store(const std::string& url, StoreOptions options) {
  library::require(store::postgres::has_scheme(url), "postgres_store", "a URL such as postgres://app@127.0.0.1/shop");
  const auto open = [&url](const store::RemoteOptions& terms) { return store::open_postgres(url, terms); };
  return library::Engine::start(library::Engine::Kind::postgres, std::move(options), open);
}

}  // namespace semel
