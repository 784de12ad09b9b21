#include "gateway/gateway.hpp"

#include "gateway/cors.hpp"
#include "gateway/guarded.hpp"
#include "gateway/jwt/verifier.hpp"
#include "gateway/pass_through.hpp"
#include "guard/guard.hpp"

namespace semel::gateway {

/// One loop's own copy of the rules, with its connections to their upstreams.
class Gateway::Router : semel::Pinned {
 public:
  Router(Rules rules, const Gateway& gateway) : rules_(std::move(rules)) {
    if (rules_.jwt) verifier_ = std::make_unique<jwt::Verifier>(*rules_.jwt, gateway.shared_.jwt_keys);
    const auto lane_of = [&](const Route& route) {
      const Upstream& upstream = route.upstream;
      const auto tls = upstream.tls ? rules_.upstream_tls : std::nullopt;
      http::Client& client = clients_.try_emplace(upstream.url(), upstream.server, tls).first->second;
      return Lane{&route, &client, gateway.guards_.at(route.store).get(),
                  core::needs_token(route.policy) ? verifier_.get() : nullptr};
    };
    for (const Route& route : rules_.routes) lanes_.push_back(lane_of(route));
    lanes_.push_back(lane_of(rules_.defaults));
  }

  [[nodiscard]] const Rules& rules() const { return rules_; }
  [[nodiscard]] const Lane& default_lane() const { return lanes_.back(); }

  [[nodiscard]] const Lane& find(const http::Request& request) const {
    if (rules_.routes.empty()) return default_lane();
    const Lane& lane = first_match(core::route_segments(request.path()));
    const std::optional<core::Segments> lenient = core::lenient_route_segments(request.path());
    if (!lenient) return lane;
    // The API may read a doubtful spelling either way, so it can earn a request a guard, but never free it of one.
    const Lane& other = first_match(*lenient);
    const auto guards = [&](const Lane& each) { return icontains(each.route->policy.methods, request.method); };
    if (!guards(other)) return lane;
    // An escaped slash inside an id is common, and must not send a request to another API.
    const bool same_api = other.upstream == lane.upstream;
    return &other < &lane || (!guards(lane) && same_api) ? other : lane;
  }

 private:
  [[nodiscard]] const Lane& first_match(const core::Segments& path) const { return lanes_[rules_.index_for(path)]; }

  Rules rules_;
  std::map<std::string, http::Client> clients_;
  std::unique_ptr<jwt::Verifier> verifier_;
  std::vector<Lane> lanes_;
};

Gateway::Gateway(Shared& shared, const Rules& rules) : shared_(shared) {
  for (const auto& [name, store] : shared.stores) {
    guards_[name] =
        std::make_unique<guard::Guard>(*store, *shared.fallback_store, shared.store_timeout, shared.on_event);
  }
  use(rules);
}

Gateway::~Gateway() = default;

void Gateway::use(const Rules& rules) { router_ = std::make_shared<Router>(rules, *this); }

net::Task<> Gateway::handle(http::Exchange& exchange) {
  const std::shared_ptr<const Router> router = router_;
  const http::Request& request = exchange.request();
  Visit visit(exchange, router->rules(), router->find(request), shared_.memory);
  if (router->rules().cors && is_preflight(request)) {
    visit.write_answer(204, "No Content", {}, std::nullopt);
    exchange.end();
  } else if (icontains(visit.policy().methods, request.method)) {
    co_await serve_guarded(visit);
  } else {
    co_await pass_through(visit);
  }
  shared_.on_answer(visit.summary());
}

void Gateway::refuse(http::Exchange& exchange, http::Error error) {
  Visit visit(exchange, router_->rules(), router_->default_lane(), shared_.memory);
  visit.refuse(problems::unreadable(error));
  shared_.on_answer(visit.summary());
}

net::Task<bool> Gateway::drain(net::Deadline deadline) {
  for (const auto& [name, guard] : guards_) {
    const bool drained = co_await guard->drain(deadline);
    if (!drained) co_return false;
  }
  co_return true;
}

}  // namespace semel::gateway
