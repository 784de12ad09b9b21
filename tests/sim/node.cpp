#include "node.hpp"

#include "changes.hpp"
#include "guard/claim.hpp"
#include "jobs/payload.hpp"
#include "services.hpp"

namespace semel::sim {
namespace {

constexpr size_t kBacklog = 1000;
constexpr Duration kMaxRun = 15min;
constexpr std::string_view kApiTarget = "/payments";

/// As in gateway/execution.cpp, it ends as one of three: not sent, answered, or unknown.
net::Task<> execute(const Request& request, guard::Claim& claim) {
  const std::string attempt = core::format_attempt(claim.attempt());
  http::Ask ask{"POST", {{core::kAttemptHeader, attempt}}, request.body};
  ask.may_send = [&claim] { return claim.lease_holds(); };
  net::Task<http::Fetched> calling = services().call(std::string(kApiTarget), std::move(ask), net::after(kMaxRun));
  const http::Fetched fetched = co_await calling;

  core::Ending ending{fetched.sent ? core::Outcome::doubt : core::Outcome::release, fetched.status};
  std::string packed;
  if (fetched.status != 0) {
    std::vector<Header> headers;
    for (const auto& [name, value] : fetched.headers) core::pack_header(packed, headers.emplace_back(name, value));
    ending.outcome = core::classify(request.key.terms->policy, fetched.status, headers);
    ending.response = {"", packed, fetched.body};
  }
  co_await claim.settle(ending);
}

}  // namespace

Instance::Instance(const Site& site, Roles roles) : site_(site), intake_(kBacklog, jobs::Sealer({jobs::Secret{}})) {
  office_.desks.push_back(
      {"store", std::make_unique<guard::Guard>(site.database, site.database, site.store_timeout, describe_event),
       &intake_});
  office_.terms_for = [&keys = site.ledger.keys](const core::Record& record) {
    return std::ranges::find(keys, record.key_as_sent, &Key::name)->terms;
  };
  office_.any_route_reconciles =
      std::ranges::any_of(site.ledger.keys, [](const Key& key) { return key.terms->reconcile.has_value(); });
  office_.on_call = [](const core::Policy&, core::Meaning) {};
  if (roles.gateway) sweeper_.emplace(office_);
  if (roles.worker) crew_.emplace(office_, site.concurrency, site.queue != nullptr ? site.queue->connect() : nullptr);
}

net::Task<> Instance::serve(Request& request) {
  co_await net::sleep(world().hop());
  world().trace("gets request {} for {}, caller {}, payload {}", request.number, short_name(request.key.id),
                request.caller, request.payload);
  const bool is_job = request.key.terms->plan != nullptr;
  net::Task<guard::Admission> admitting = is_job ? accept(request) : admit(request);
  const guard::Admission admission = co_await admitting;
  if (admission.verdict == core::Verdict::accepted || (admission.verdict == core::Verdict::run && is_job)) {
    site_.ledger.note_accepted(request);
  } else if (admission.verdict == core::Verdict::replay || admission.verdict == core::Verdict::not_kept) {
    site_.ledger.note_replay(request, admission.record());
  } else if (admission.claim) {
    co_await execute(request, *admission.claim);
  }
}

net::Task<guard::Admission> Instance::admit(const Request& request) {
  const jobs::Terms& terms = *request.key.terms;
  guard::Aids aids;
  if (terms.policy.max_doubts) aids.brake = &brake_;
  if (terms.reconcile) {
    aids.reconcile = [this, &terms](const guard::Entry& entry) {
      return reconciler_.ask_for_retry(guard().clerk(), terms, entry);
    };
  }
  co_return co_await guard().admit(terms.policy, request.operation, aids);
}

net::Task<guard::Admission> Instance::accept(Request& request) {
  const jobs::Terms& terms = *request.key.terms;
  const bool is_saga = terms.plan->is_saga();
  // As with `authorize`.
  if (is_saga) {
    guard::Admission known = co_await guard().recall(terms.policy, request.operation);
    if (known.verdict != core::Verdict::run) co_return known;
  }
  request.nonce = guard().random().attempt();
  std::string payload = is_saga ? jobs::pack(jobs::SagaInput{"null", request.body})
                                : jobs::pack(jobs::StoredRequest{kApiTarget, "", request.body});
  std::string sealed = intake_.sealer().seal(request.key.id, request.nonce, std::move(payload));
  const std::string job = core::encode(core::new_job(*terms.plan, request.nonce, std::move(sealed)));
  intake_.begin_accepting();
  guard::Admission admission = co_await guard().accept(terms.policy, request.operation, job);
  intake_.end_accepting(admission.claim != nullptr);
  co_return admission;
}

void Instance::begin_draining() {
  draining_ = true;
  own(drain());
}

net::Task<> Instance::drain() {
  const net::Deadline deadline = net::after(world().long_while());
  if (sweeper_) sweeper_->stop_asking();
  if (crew_) co_await crew_->drain(deadline);
  co_await guard().drain(deadline);
  drained_ = true;
  // A task cannot destroy its own process, which therefore ends at its next step.
  co_await net::yield();
}

Node::Node(std::string its_name, const Site& site, Instance::Roles roles)
    : Process(std::move(its_name)), site_(site), roles_(roles) {
  if (world().one_in(3)) skew = std::chrono::hours(world().below(11)) - 5h;
  world().processes.push_back(this);
  start();
}

bool Node::may_step() {
  if (instance_->drained() || world().strikes(Fault::crash)) {
    instance_.reset();
    const Inside inside(world().outside);
    world().in_flight.spawn(start_later());
  } else if (world().strikes(Fault::pause)) {
    paused_until = net::after(world().long_while());
  } else if (!instance_->draining() && world().strikes(Fault::drain)) {
    instance_->begin_draining();
  } else {
    return true;
  }
  return false;
}

void Node::start() {
  const Inside inside(*this);
  world().trace("starts");
  instance_ = std::make_unique<Instance>(site_, roles_);
}

net::Task<> Node::start_later() {
  co_await net::sleep(world().between(1ms, world().lease));
  start();
}

}  // namespace semel::sim
