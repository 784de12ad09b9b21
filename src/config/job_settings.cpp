#include "config/job_settings.hpp"

#include <fmt/format.h>

#include "config/addresses.hpp"
#include "config/stores.hpp"
#include "core/caller.hpp"
#include "jobs/queue_url.hpp"

namespace semel::config {
namespace {

using core::Plan;

constexpr size_t kMaxSteps = 64;
constexpr size_t kMaxNameBytes = 128;
/// With the longest pause between them, they outlast an outage of about an hour.
constexpr size_t kPlainAttempts = 100;

std::string read_name(const Value& value) {
  const std::string name = value.text();
  if (name.empty() || name.size() > kMaxNameBytes || !std::ranges::all_of(name, is_printable)) {
    value.expected("a name of 1 to 128 printable ASCII characters");
  }
  return name;
}

template <class Target>
Target read_table(const Value& table, std::span<const Setting<Target>> settings,
                  std::initializer_list<std::pair<std::string_view, std::string_view>> required) {
  Target target;
  for (const Value& value : table.members()) {
    const Setting<Target>* setting = find_setting(settings, value.name);
    if (setting == nullptr) refuse_unknown(value, names_of(settings));
    setting->read(target, value);
  }
  for (const auto& [name, advice] : required) {
    if (std::ranges::count(table.children, name, &Value::name) == 0)
      table.fail(fmt::format("has no {}. {}", name, advice));
  }
  return target;
}

using V = const Value&;

constexpr auto kStepSettings = std::to_array<Setting<Plan::Step>>({
    {"name", [](Plan::Step& s, V v) { s.name = read_name(v); }},
    {"action", [](Plan::Step& s, V v) { s.action = read_url(v).text(); }},
    {"compensate", [](Plan::Step& s, V v) { s.compensate = read_url(v).text(); }},
    {"timeout", [](Plan::Step& s, V v) { s.timeout = v.duration(1ms); }},
    {"idempotent", [](Plan::Step& s, V v) { s.idempotent = v.boolean(); }},
});

void read_steps(Plan& plan, const Value& steps) {
  if (steps.shape != Value::Shape::list) steps.fail("begin each step with [[saga.step]], in double brackets");
  if (steps.children.empty() || steps.children.size() > kMaxSteps) steps.fail("a saga has 1 to 64 steps");
  for (const Value& table : steps.children) {
    auto step = read_table<Plan::Step>(
        table, kStepSettings,
        {{"name", R"(Add one, such as name = "reserve")"},
         {"action", "Add the URL to call"},
         {"idempotent",
          "Write idempotent = true only if a call with an unknown outcome may be repeated, and else false"}});
    if (std::ranges::count(plan.steps, step.name, &Plan::Step::name) != 0)
      table.fail("has the name of an earlier step. Give each its own");
    plan.steps.push_back(std::move(step));
  }
}

constexpr auto kSagaSettings = std::to_array<Setting<Plan>>({
    {"name", [](Plan& p, V v) { p.saga = read_name(v); }},
    {"attempts", [](Plan& p, V v) { p.attempts = v.integer(1, 1'000'000); }},
    {"step", read_steps},
});

void check_store(const Draft& draft, const gateway::Route& route, const Value& place) {
  if (!can_hold_jobs(route.store)) {
    place.fail(
        fmt::format("async work and sagas need an embedded or PostgreSQL store, and {} is neither. Give this "
                    "route a `store` of its own: a directory, or postgres://",
                    store_name(route.store)));
  }
  if (store_kind(route.store) == StoreKind::postgres && draft.settings.jobs.secrets.empty()) {
    place.fail(
        "jobs in PostgreSQL are encrypted with SEMEL_SECRET, which is not set. Set it to what `openssl rand -hex "
        "32` prints, the same for all gateways and workers");
  }
}

Plan saga_for(const Draft& draft, const gateway::Route& route, const Value& place) {
  const auto plan = std::ranges::find(draft.sagas, route.saga, &Plan::saga);
  if (plan == draft.sagas.end()) {
    place.fail(fmt::format(R"(there is no saga "{}". Correct the name, or add a [[saga]] that has it)", route.saga));
  }
  if (route.policy.observes()) place.fail("a saga cannot be observed, as no API is behind it. Remove `mode` or `saga`");
  if (!route.authorize && !route.open_to_all && !core::needs_token(route.policy)) {
    place.fail(R"(no API sees a saga's request before it is accepted, so anyone could start one. Set `authorize` to a )"
               R"(URL or "none", or use a jwt: caller)");
  }
  return *plan;
}

}  // namespace

void read_sagas(Draft& draft, const Value& value) {
  if (value.shape != Value::Shape::list)
    value.fail("begin each saga with [[saga]]. A route's `saga` goes under its [[route]]");
  for (const Value& table : value.children) {
    auto plan = read_table<Plan>(table, kSagaSettings,
                                 {{"name", R"(Add one, such as name = "order")"}, {"step", "Add a [[saga.step]]"}});
    if (std::ranges::count(draft.sagas, plan.saga, &Plan::saga) != 0)
      table.fail("has the name of an earlier saga. Give each its own");
    draft.sagas.push_back(std::move(plan));
  }
}

void read_queue(Draft& draft, const Value& value) {
  draft.settings.jobs.queue = value.text();
  try {
    if (!draft.settings.jobs.queue.empty()) jobs::parse_queue_url(draft.settings.jobs.queue);
  } catch (const std::invalid_argument& mistake) {
    value.fail(mistake.what());
  }
}

void read_secret(Draft& draft, const Value& value) {
  for_each_item(before(before(value.written, '\n'), '\r'), ',', [&](std::string_view digits) {
    const std::string bytes = from_hex(digits).value_or("");
    if (bytes.size() != sizeof(jobs::Secret))
      value.fail("expected 64 hex digits, as `openssl rand -hex 32` prints them");
    draft.settings.jobs.secrets.push_back(Unpacker(bytes).bytes<sizeof(jobs::Secret)>());
  });
}

void finish_job_route(Draft& draft, gateway::Route& route, const Value& place) {
  core::Policy& policy = route.policy;
  for (const Value& value : place.children) {
    if (value.name != "authorize" || !route.saga.empty() || place.name == "defaults") continue;
    value.fail(
        "is asked only before a saga. This route's requests reach the API, which must check them itself. Remove it");
  }
  if (route.saga.empty() && policy.mode != core::Mode::async) return;
  if (route.saga.empty()) {
    // A worker need not be told the upstream, since each job has it.
    const Plan::Step request{"request", route.upstream.server.host.empty() ? "" : route.upstream.url(), "",
                             route.max_run, policy.on_doubt == core::OnDoubt::retry};
    route.plan = std::make_shared<const Plan>(Plan{"", kPlainAttempts, {request}});
  } else {
    route.plan = std::make_shared<const Plan>(saga_for(draft, route, place));
  }
  check_store(draft, route, place);
  policy.require_key = true;
  // Work that was accepted into memory, or not at all, would be lost.
  policy.on_store_down = core::OnStoreDown::refuse;
}

}  // namespace semel::config
