#include "gateway/gateway.hpp"

#include "gateway/cors.hpp"
#include "gateway/guarded.hpp"
#include "gateway/job_status.hpp"
#include "gateway/jwt/verifier.hpp"
#include "gateway/pass_through.hpp"
#include "guard/claim.hpp"

namespace semel::gateway {
namespace {

bool ends_a_run(core::Event::Kind kind) {
  using enum core::Event::Kind;
  return kind == kept || kind == released || kind == put_in_doubt;
}

}  // namespace

/// One loop's own copy of the rules, with its connections to their upstreams.
class Gateway::Router : semel::Pinned {
 public:
  Router(Rules rules, Gateway& gateway) : rules_(std::move(rules)) {
    if (rules_.jwt) verifier_ = std::make_unique<jwt::Verifier>(*rules_.jwt, gateway.shared_.jwt_keys);
    const auto lane_of = [&](const Route& route) {
      const auto client_of = [&](const Upstream& server) {
        return &clients_.try_emplace(server.url(), server.server, server.tls ? route.tls : std::nullopt).first->second;
      };
      guard::Guard& guard = *gateway.guards_.at(route.store);
      return Lane{&route,
                  client_of(route.upstream),
                  &guard,
                  aids_for(route, guard, gateway),
                  core::needs_token(route.policy) ? verifier_.get() : nullptr,
                  gateway.shared_.intake_of(route.store),
                  route.authorize ? client_of({route.authorize->server, route.authorize->tls}) : nullptr};
    };
    for (const Route& route : rules_.routes) lanes_.push_back(lane_of(route));
    lanes_.push_back(lane_of(rules_.defaults));
  }

  [[nodiscard]] const Rules& rules() const { return rules_; }
  [[nodiscard]] std::span<const Lane> lanes() const { return lanes_; }
  [[nodiscard]] const Lane& default_lane() const { return lanes_.back(); }

  [[nodiscard]] const Lane& find(const http::Request& request) const {
    return lanes_[rules_.index_for(request.method, request.path())];
  }

 private:
  static guard::Aids aids_for(const Route& route, guard::Guard& guard, Gateway& gateway) {
    guard::Aids aids;
    if (route.policy.max_doubts) aids.brake = &gateway.shared_.brakes.of(route.policy.route);
    aids.pause = std::bind_front(&WaitingRoom::wait, &gateway.shared_.waiting_room);
    if (route.reconcile) {
      aids.reconcile = [&](const guard::Entry& entry) {
        return gateway.reconciler_.ask_for_retry(guard.clerk(), route, entry);
      };
    }
    return aids;
  }

  Rules rules_;
  std::map<std::string, http::Client> clients_;
  std::unique_ptr<jwt::Verifier> verifier_;
  std::vector<Lane> lanes_;
};

Gateway::Gateway(Shared& shared, const Rules& rules) : shared_(shared) {
  const core::EventSink sink = [&shared](const core::Event& event) {
    shared.on_event(event);
    if (event.policy.wait > 0s && ends_a_run(event.kind)) shared.waiting_room.announce(event.operation.id);
  };
  for (const auto& [name, store] : shared.stores) {
    guards_[name] = std::make_unique<guard::Guard>(*store, *shared.fallback_store, shared.store_timeout, sink);
  }
  use(rules);
}

Gateway::~Gateway() = default;

void Gateway::use(const Rules& rules) { router_ = std::make_shared<Router>(rules, *this); }

net::Task<> Gateway::handle(http::Exchange& exchange) {
  const std::shared_ptr<const Router> router = router_;
  const http::Request& request = exchange.request();
  Visit visit(exchange, router->rules(), router->find(request), shared_.memory, shared_.tracer);
  if (visit.has_guarded_method()) shared_.on_request(visit.policy());
  if (router->rules().cors && is_preflight(request)) {
    visit.write_answer(204, "No Content", {}, std::nullopt);
    exchange.end();
  } else if (request.path().starts_with(core::kStatusPath) && (request.method == "GET" || request.method == "HEAD")) {
    co_await serve_job_status(visit, router->lanes());
  } else if (!visit.has_guarded_method()) {
    co_await pass_through(visit);
  } else if (visit.policy().observes()) {
    const std::shared_ptr<const core::Policy> policy(router, &visit.policy());
    co_await observer_.serve(visit, policy);
  } else {
    co_await serve_guarded(visit);
  }
  shared_.on_answer(visit.end());
}

void Gateway::refuse(http::Exchange& exchange, http::Error error) {
  const http::Request& request = exchange.request();
  const Lane& lane = request.target.starts_with('/') ? router_->find(request) : router_->default_lane();
  Visit visit(exchange, router_->rules(), lane, shared_.memory, nullptr);
  if (visit.has_guarded_method()) shared_.on_request(visit.policy());
  visit.refuse(problems::unreadable(error));
  shared_.on_answer(visit.end());
}

net::Task<bool> Gateway::drain(net::Deadline deadline) {
  co_await observer_.drain(std::min(deadline, net::after(shared_.store_timeout)));
  for (const auto& [name, guard] : guards_) {
    const bool drained = co_await guard->drain(deadline);
    if (!drained) co_return false;
  }
  co_await reconciler_.drain(std::min(deadline, net::after(shared_.store_timeout)));
  co_return true;
}

}  // namespace semel::gateway
