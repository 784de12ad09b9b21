#include "library/engine.hpp"
#include "library/policy.hpp"
#include "store/redis/redis_store.hpp"

namespace semel {

Store redis_store(const std::string& url, StoreOptions options) {
  library::require(store::redis::has_scheme(url), "redis_store", "a URL such as redis://127.0.0.1:6379");
  const auto open = [&url](const store::RemoteOptions& terms) {
    return store::open_redis(store::redis::parse_url(url), terms);
  };
  return library::Engine::start(library::Engine::Kind::redis, std::move(options), open);
}

}  // namespace semel
