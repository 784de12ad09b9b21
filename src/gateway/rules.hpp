// What the gateway is told to do. docs/settings.md describes each member.
#pragma once

#include <algorithm>
#include <optional>

#include "core/pattern_index.hpp"
#include "gateway/jwt/settings.hpp"
#include "jobs/terms.hpp"

namespace semel::gateway {

struct Upstream {
  net::HostPort server;
  bool tls = false;

  [[nodiscard]] std::string url() const { return (tls ? "https://" : "http://") + server.text(); }
  bool operator==(const Upstream&) const = default;
};

struct Route : jobs::Terms {
  core::Segments pattern{"**"};
  Upstream upstream;
  /// The name under which the gateway is given the store.
  std::string store;
  bool forward_key = true;
  std::string saga;
  std::optional<http::Url> authorize;
  /// `authorize = "none"`.
  bool open_to_all = false;
  Duration timeout = 60s;
  Duration max_run = 15min;
};

struct Cors {
  /// In lower case; or just `*`.
  std::vector<std::string> origins;
  bool credentials = false;
};

struct Rules {
  /// `add` fills these two.
  std::vector<Route> routes;
  core::PatternIndex patterns;
  /// For paths that no route matches.
  Route defaults;
  std::string space = "semel";
  std::optional<Cors> cors;
  /// Present if any caller needs it.
  std::optional<jwt::Settings> jwt;
  std::vector<net::Subnet> trusted_proxies;

  void add(Route route) {
    patterns.add(route.pattern);
    routes.push_back(std::move(route));
  }

  /// The place of the first route that matches; or the number of routes, for the defaults.
  [[nodiscard]] size_t index_for(const core::Segments& path) const { return patterns.first_match(path); }
  /// The same for a request, whose path may be one that APIs read in different ways.
  [[nodiscard]] size_t index_for(std::string_view method, std::string_view path) const;

  [[nodiscard]] bool has_jobs() const {
    return defaults.plan || std::ranges::any_of(routes, [](const Route& each) { return each.plan != nullptr; });
  }

  [[nodiscard]] const Route& at(size_t index) const { return index < routes.size() ? routes[index] : defaults; }
  [[nodiscard]] const Route& route_for(const core::Segments& path) const { return at(index_for(path)); }
};

}  // namespace semel::gateway
