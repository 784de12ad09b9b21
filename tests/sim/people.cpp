#include "people.hpp"

#include "admin/changes.hpp"
#include "core/decisions.hpp"
#include "core/stoppage.hpp"
#include "services.hpp"

namespace semel::sim {
namespace {

using Verb = core::Job::Intervention::Verb;

constexpr size_t kMostTriesAmidFaults = 12;

net::Wait hesitate() {
  return net::sleep(world().calm() || world().one_in(2) ? world().hop() : 2 * world().long_while());
}

net::Task<> give_verdict(const Instance& instance, const Key& key, std::string attempt) {
  boost::json::object verdict = services().verdict_on(attempt);
  verdict["attempt"] = attempt;
  const std::string id = to_hex(as_text(key.id));
  world().trace("an operator finds attempt {} {}", attempt, std::string_view(verdict["outcome"].get_string()));
  co_await hesitate();
  const admin::Change change = co_await admin::resolve(instance.office(), id, verdict, false);
  if (change.result == admin::Change::Result::conflict) world().count("operator: stale verdict refused");
}

net::Task<> ask_to_forget(const Instance& instance, Key& key, core::Attempt attempt) {
  key.to_forget.insert(attempt);
  boost::json::object given;
  given["attempt"] = core::format_attempt(attempt);
  const std::string id = to_hex(as_text(key.id));
  co_await hesitate();
  const admin::Change change = co_await admin::forget(instance.office(), id, given);
  if (change.result == admin::Change::Result::conflict) world().count("operator: stale forget refused");
}

/// Any order that Semel does not warn may run a call twice.
core::Order choose_order(const core::Job& job, Request& request) {
  Call& call = job.undoing ? request.compensations[job.step] : request.actions[job.step];
  call.fenced = call.times_sent;
  const bool retry_is_harmless = call.idempotent() || job.polling() || !core::may_have_run(job);
  if (!job.undoing && world().one_in(3)) {
    request.cancelled = true;
    return {.verb = Verb::compensate, .not_done = !call.result && world().one_in(2)};
  }
  if (retry_is_harmless && world().one_in(2)) return {Verb::retry};
  if (call.result) return {Verb::resolve, *call.result};
  return {.verb = Verb::retry, .not_done = true};
}

net::Task<> give_order(const Instance& instance, const Key& key, guard::Entry seen, core::Job job) {
  Request& request = *key.winner;
  core::Order order = choose_order(job, request);
  const Verb verb = order.verb;
  constexpr auto kVerbs = std::to_array<std::string_view>({"retry", "compensate", "resolve"});
  world().trace("an operator decides to {} {}{}", kVerbs[static_cast<size_t>(verb)], short_name(key.id),
                order.not_done ? ", as not done" : "");
  co_await hesitate();
  net::Task<guard::Handled> ordering =
      instance.office().desks.front().clerk().order(key.terms->policy, std::move(seen), std::move(order));
  const guard::Handled handled = co_await ordering;
  if (handled.ok() && verb == Verb::compensate) request.cancellation_confirmed = true;
  if (handled.result == guard::Handled::Result::conflict) world().count("operator: stale order refused");
}

}  // namespace

People::People(const Site& site, std::deque<Node>& nodes) : site_(site) {
  for (Node& node : nodes) {
    if (node.serving() != nullptr) gateways_.push_back(&node);
  }
  for (Key& key : site.ledger.keys) {
    tasks_.spawn(keep_retrying(key));
    tasks_.spawn(keep_watch(key));
  }
}

template <class Make>
void People::on_any_gateway(Make make) {
  Node& node = *gateways_[world().below(gateways_.size())];
  const Inside inside(node);
  if (Instance* instance = node.serving()) instance->own(make(*instance));
}

net::Task<> People::keep_retrying(Key& key) {
  const auto send = [this, &key](size_t caller, size_t payload) {
    Request& request = site_.ledger.new_request(key, key.only_caller.value_or(caller), payload);
    on_any_gateway([&](Instance& instance) { return instance.serve(request); });
  };
  for (size_t tries = 0; tries < kMostTriesAmidFaults && !world().calm(); ++tries) {
    const size_t caller = world().one_in(8) ? 1 : 0;
    send(caller, world().one_in(8) ? 1 : 0);
    const Duration gap = world().one_in(3) ? world().between(0ms, 5ms) : world().between(5ms, 2 * world().lease);
    co_await net::sleep(gap);
  }
  co_await net::sleep_until(world().calm_at);
  // What is unfinished must now end with no retry to prompt it.
  while (!key.replayed_in_calm) {
    const std::optional<guard::Entry> entry = site_.database.peek(key.id);
    const Request* winner = key.winner;
    if (!entry || !entry->row->unfinished)
      send(winner != nullptr ? winner->caller : 0, winner != nullptr ? winner->payload : 0);
    co_await net::sleep(world().lease);
  }
}

net::Task<> People::keep_watch(Key& key) {
  // A watchful operator mends what Semel has left undone, before anyone can see it.
  if (world().one_in(3)) co_await net::sleep_until(world().calm_at);
  while (true) {
    co_await net::sleep(world().long_while());
    if (const std::optional<guard::Entry> seen = site_.database.peek(key.id)) intervene(key, *seen);
  }
}

void People::intervene(Key& key, const guard::Entry& seen) {
  const core::Record& record = seen.found.record;
  if (record.state == core::Record::State::done && !world().calm() && world().one_in(4)) {
    on_any_gateway([&](Instance& instance) { return ask_to_forget(instance, key, record.attempt); });
  }
  if (seen.found.state() != core::Record::State::in_doubt) return;

  const std::optional<core::Job> job = core::decode_job(record.job);
  const bool resolvable = core::is_resolvable(record);
  // Once the faults have stopped, nobody helps with what Semel should settle by itself.
  const bool settles_itself = (resolvable && key.terms->reconcile) || (!job && !world().loses_results());
  if (settles_itself && world().calm()) return;
  if (job && key.winner != nullptr && (!resolvable || world().one_in(2))) {
    on_any_gateway([&](Instance& instance) { return give_order(instance, key, seen, *job); });
  } else {
    on_any_gateway(
        [&](Instance& instance) { return give_verdict(instance, key, core::format_attempt(record.attempt)); });
  }
}

}  // namespace semel::sim
