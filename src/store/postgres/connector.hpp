#pragma once

#include <deque>

#include "net/resolver.hpp"
#include "store/postgres/connection.hpp"

namespace semel::store::postgres {

/// One of the two is set.
struct Opened {
  std::unique_ptr<Connection> connection{};
  std::optional<Failure> failure{};
};

/// Finds a server among those of a URL, on one loop. libpq could, but it would block on names and never time out.
class Connector : Pinned {
 public:
  /// Says why a server that let us in will not do, such as a standby.
  using Vet = std::function<net::Task<std::optional<Failure>>(Connection&)>;

  /// Each address gets `timeout`, but never less than a login needs.
  Connector(const Url& url, Duration timeout, Vet vet);

  /// Tries each address of each host once, beginning with the host that worked last. The failure is `misconfigured`
  /// only if all of them say so.
  net::Task<Opened> open();

 private:
  net::Task<std::vector<Keywords>> ways_to(size_t server, std::vector<Failure>& failures);

  const Url& url_;
  Duration timeout_;
  Vet vet_;
  std::deque<net::Resolver> resolvers_;
  size_t last_good_ = 0;
};

}  // namespace semel::store::postgres
