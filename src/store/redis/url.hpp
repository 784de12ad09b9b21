#pragma once

#include <optional>

#include "net/address.hpp"
#include "net/tls.hpp"

namespace semel::store::redis {

struct Login {
  std::string user;
  std::string password;
};

/// docs/redis.md describes the syntax.
struct Url {
  enum class Kind : uint8_t { standalone, sentinel, cluster };

  /// The URL without its secrets.
  std::string name;
  Kind kind = Kind::standalone;
  /// The server itself, the sentinels, or some of the cluster's nodes.
  std::vector<net::HostPort> hosts;
  std::optional<net::TlsContext> tls;
  Login login;
  Login sentinel_login;
  std::string master_name;
  unsigned database = 0;
  /// How many replicas each write waits for. Unset, it is one while there are any. Sentinel makes it all.
  std::optional<unsigned> replicas;
};

bool has_scheme(std::string_view text);

/// Also reads the certificates. Throws `std::invalid_argument`, which never quotes what may be a password.
Url parse_url(std::string_view text);

}  // namespace semel::store::redis
