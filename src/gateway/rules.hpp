// What the gateway is told to do. docs/settings.md describes each member.
#pragma once

#include <algorithm>
#include <optional>

#include "core/path.hpp"
#include "core/policy.hpp"
#include "gateway/jwt/settings.hpp"
#include "net/address.hpp"
#include "net/tls.hpp"

namespace semel::gateway {

struct Upstream {
  net::HostPort server;
  bool tls = false;

  [[nodiscard]] std::string url() const { return (tls ? "https://" : "http://") + server.text(); }
};

struct Route {
  core::Segments pattern{"**"};
  Upstream upstream;
  /// The name under which the gateway is given the store.
  std::string store;
  core::Policy policy;
  bool forward_key = true;
  Duration timeout = 60s;
  Duration max_run = 15min;
};

struct Cors {
  /// In lower case; or just `*`.
  std::vector<std::string> origins;
  bool credentials = false;
};

struct Rules {
  std::vector<Route> routes;
  /// For paths that no route matches.
  Route defaults;
  std::string space = "semel";
  std::optional<Cors> cors;
  /// Present if any caller needs it.
  std::optional<jwt::Settings> jwt;
  std::vector<net::Subnet> trusted_proxies;
  /// Present if any upstream needs it.
  std::optional<net::TlsContext> upstream_tls;

  /// The place of the first route that matches; or the number of routes, for the defaults.
  [[nodiscard]] size_t index_for(const core::Segments& path) const {
    const auto match =
        std::ranges::find_if(routes, [&](const Route& each) { return core::matches(each.pattern, path); });
    return static_cast<size_t>(match - routes.begin());
  }

  [[nodiscard]] const Route& route_for(const core::Segments& path) const {
    const size_t index = index_for(path);
    return index < routes.size() ? routes[index] : defaults;
  }
};

}  // namespace semel::gateway
