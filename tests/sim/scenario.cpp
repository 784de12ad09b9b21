#include "scenario.hpp"

#include "net/loop.hpp"
#include "people.hpp"
#include "services.hpp"

namespace semel::sim {
namespace {

constexpr Duration kLongestSettling = 2min;
constexpr std::string_view kServer = "http://api";

core::Plan make_plan(bool is_saga) {
  core::Plan plan{is_saga ? "order" : "", 1 + world().below(4)};
  const size_t steps = is_saga ? 2 + world().below(3) : 1;
  for (size_t at = 0; at < steps; ++at) {
    core::Plan::Step step{"step" + std::to_string(at), std::string(kServer) + step_target(at, false)};
    if (is_saga && !world().one_in(4)) step.compensate = std::string(kServer) + step_target(at, true);
    step.timeout = 100ms + world().long_while();
    step.idempotent = is_saga && world().one_in(2);
    plan.steps.push_back(std::move(step));
  }
  return plan;
}

std::shared_ptr<const jobs::Terms> make_route(bool has_jobs) {
  auto terms = std::make_shared<jobs::Terms>();
  terms->policy.route = "/route";
  terms->policy.lease = world().lease;
  if (world().one_in(2)) terms->reconcile = http::Url{{"api", 80}, false, std::string(kReconcileTarget)};
  if (has_jobs) {
    terms->plan = std::make_shared<core::Plan>(make_plan(!world().one_in(3)));
    return terms;
  }
  if (world().one_in(4)) terms->policy.wait = world().between(1ms, 200ms);
  if (world().one_in(3)) terms->policy.max_doubts = {1, 4 * world().lease};
  return terms;
}

void add_key(Ledger& ledger, Key key) {
  const std::string caller = key.only_caller ? std::to_string(*key.only_caller) : "";
  key.id = core::operation_id({"semel", key.name, "POST", key.terms->policy.route, caller});
  const core::Plan* plan = key.terms->plan.get();
  world().trace("key {} is {}, with {} steps of a job and {} reconcile", key.name, short_name(key.id),
                plan != nullptr ? plan->steps.size() : 0, key.terms->reconcile ? "a" : "no");
  ledger.keys.push_back(std::move(key));
}

void add_keys(Ledger& ledger, bool with_jobs) {
  const size_t count = 1 + world().below(3);
  for (size_t at = 0; at < count; ++at) {
    const std::string name = "k" + std::to_string(at);
    const std::shared_ptr<const jobs::Terms> terms = make_route(with_jobs && (at == 0 || world().one_in(2)));
    if (world().one_in(6)) {
      add_key(ledger, {name, terms, 0});
      add_key(ledger, {name, terms, 1});
    } else {
      add_key(ledger, {name, terms, std::nullopt});
    }
  }
}

void add_nodes(std::deque<Node>& nodes, const Site& site, bool with_jobs) {
  const size_t gateways = 2 + world().below(2);
  for (size_t at = 0; at < gateways; ++at) {
    const Instance::Roles roles{.gateway = true, .worker = with_jobs && at == 0 && world().one_in(2)};
    nodes.emplace_back("gateway " + std::to_string(at), site, roles);
  }
  for (size_t at = 0; with_jobs && at < 2; ++at) {
    nodes.emplace_back("worker " + std::to_string(at), site, Instance::Roles{.gateway = false, .worker = true});
  }
}

/// Or null.
const Key* find_unsettled(const Site& site) {
  for (const Key& key : site.ledger.keys) {
    const std::optional<guard::Entry> entry = site.database.peek(key.id);
    if (!key.replayed_in_calm || (entry && entry->row->unfinished)) return &key;
  }
  return nullptr;
}

bool anyone_paused() {
  return std::ranges::any_of(world().processes, [](const Process* each) { return each->paused_until >= world().now; });
}

net::Task<> await_end(const Site& site) {
  const net::Deadline give_up_at = world().calm_at + kLongestSettling;
  co_await world().failed.wait(world().calm_at);
  world().trace("the faults stop");
  while (world().failure.empty()) {
    co_await world().in_flight.join(give_up_at);
    const Key* unsettled = find_unsettled(site);
    if (unsettled == nullptr && !anyone_paused()) {
      site.ledger.check_ends();
      co_return;
    }
    if (unsettled != nullptr && world().now >= give_up_at) world().fail("never settled", "key " + unsettled->name);
    co_await world().failed.wait(net::after(100ms));
  }
}

}  // namespace

std::string simulate(uint64_t seed, Counts& counts, bool tracing) {
  net::Loop loop;
  World own_world(seed, counts, tracing);
  Database database;
  Ledger ledger(database);
  Services own_services(ledger);
  Queue queue;
  const Site site{database, ledger, world().one_in(2) ? &queue : nullptr, world().between(30ms, 400ms),
                  1 + world().below(3)};
  world().trace("seed {}: lease {} ms, store_timeout {} ms, {} broker", seed, world().lease.count(),
                site.store_timeout.count(), site.queue != nullptr ? "a" : "no");

  const bool with_jobs = world().one_in(2);
  add_keys(ledger, with_jobs);
  std::deque<Node> nodes;
  add_nodes(nodes, site, with_jobs);
  People people(site, nodes);
  loop.run(await_end(site));
  return own_world.failure;
}

}  // namespace semel::sim
