#pragma once

#include "store/redis/url.hpp"
#include "store/remote.hpp"

namespace semel::store {

/// A store on Redis or Valkey. It connects in the background, so it opens during an outage too.
std::unique_ptr<Backend> open_redis(redis::Url url, RemoteOptions options);

}  // namespace semel::store
