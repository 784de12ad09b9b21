#include "guard/guard.hpp"

#include "guard/claim.hpp"
#include "guard/readings.hpp"
#include "net/backoff.hpp"
#include "store/held.hpp"

namespace semel::guard {
namespace {

using core::Verdict;
using Kind = core::Event::Kind;
using Status = store::Reply::Status;

constexpr size_t kMaxLateWrites = 10'000;
constexpr Duration kLateWriteTimeout = 60s;

Admission unavailable(std::string_view cause) { return {.cause = cause}; }

net::Task<> pause(const Aids& aids, store::RowId id, net::Deadline deadline) {
  if (aids.pause) {
    co_await aids.pause(id, deadline);
  } else {
    co_await net::sleep_until(deadline);
  }
}

Admission judge_row(const core::Policy& policy, const core::Operation& operation, store::Reply reply) {
  std::optional<Entry> entry = Entry::of(operation.id, std::move(reply.row), reply.now);
  if (!entry) return {.cause = core::kUnreadableRecord, .key_is_taken = true};
  const Verdict verdict = core::judge(policy, operation, entry->found);
  return {verdict, nullptr, std::move(*entry)};
}

}  // namespace

Kind event_kind(const Admission& admission) {
  if (!admission.verdict) return Kind::store_refused;
  switch (*admission.verdict) {
    case Verdict::run: return admission.claim ? Kind::claimed : Kind::passed_unguarded;
    case Verdict::held_back: return Kind::held_back;
    case Verdict::replay:
    case Verdict::not_kept: return Kind::replayed;
    case Verdict::accepted:
    case Verdict::in_progress: return Kind::in_progress;
    case Verdict::in_doubt: return Kind::found_in_doubt;
    case Verdict::payload_mismatch: return Kind::payload_mismatch;
    case Verdict::caller_mismatch: break;
  }
  return Kind::caller_mismatch;
}

Guard::Guard(store::Backend& store, store::Backend& fallback, Duration store_timeout, core::EventSink emit)
    : store_(store.connect()), fallback_(fallback.connect()), store_timeout_(store_timeout), emit_(std::move(emit)) {}

net::Task<Admission> Guard::admit(const core::Policy& policy, const core::Operation& operation, const Aids& aids) {
  const Case asked{policy, operation, aids.brake};
  if (Admission replay = replay_at_hand(asked); replay.verdict == Verdict::replay) {
    report(asked, replay);
    co_return replay;
  }
  const net::Deadline give_up_at =
      policy.wait > 0s && !policy.observes() ? net::after(policy.wait) : net::Deadline::min();
  net::Backoff pauses(2ms, 50ms);
  bool may_reconcile = aids.reconcile != nullptr;
  // Once the key is known to be taken, an outage is no reason to run it again.
  for (core::OnStoreDown on_store_down = policy.on_store_down;; on_store_down = core::OnStoreDown::refuse) {
    net::Task<Admission> trying = policy.on_store_down == core::OnStoreDown::local
                                      ? try_with_fallback(asked, on_store_down)
                                      : try_admit(*store_, asked);
    Admission admission = co_await trying;
    if (admission.verdict == Verdict::in_progress && net::Clock::now() < give_up_at) {
      co_await pause(aids, operation.id, std::min(net::after(pauses.next()), give_up_at));
      continue;
    }
    if (admission.verdict == Verdict::in_doubt && std::exchange(may_reconcile, false)) {
      const bool changed = co_await aids.reconcile(admission.entry);
      if (changed) continue;
    }
    if (admission.met_outage() && on_store_down == core::OnStoreDown::pass) admission.verdict = Verdict::run;
    report(asked, admission);
    co_return admission;
  }
}

net::Task<Admission> Guard::accept(const core::Policy& policy, const core::Operation& operation, std::string_view job) {
  const Case asked{.policy = policy, .operation = operation, .job = job};
  Admission admission = co_await try_admit(*store_, asked);
  report(asked, admission);
  co_return admission;
}

net::Task<Admission> Guard::recall(const core::Policy& policy, const core::Operation& operation) {
  const Case asked{.policy = policy, .operation = operation, .only_look = true};
  Admission admission = co_await try_admit(*store_, asked);
  if (admission.verdict != Verdict::run) report(asked, admission);
  co_return admission;
}

void Guard::report(const Case& asked, const Admission& admission) const {
  core::Event event{event_kind(admission),     asked.policy,   asked.operation, nullptr,
                    admission.record().status, admission.cause};
  if (admission.claim && !asked.job.empty()) event.kind = Kind::accepted;
  if (admission.claim) event.attempt = &admission.claim->attempt();
  if (admission.entry.row) event.attempt = &admission.record().attempt;
  emit_(event);
}

net::Task<Admission> Guard::try_with_fallback(const Case& asked, core::OnStoreDown on_store_down) {
  // A key that was guarded here during an outage stays here, since the store has never heard of it.
  const store::Reply local = co_await fallback_->get(asked.operation.id, net::after(store_timeout_));
  if (!local.row) {
    Admission admission = co_await try_admit(*store_, asked);
    if (!admission.met_outage() || on_store_down != core::OnStoreDown::local) co_return admission;
    emit_({.kind = Kind::guarded_locally,
           .policy = asked.policy,
           .operation = asked.operation,
           .cause = admission.cause});
  }
  co_return co_await try_admit(*fallback_, asked);
}

Admission Guard::replay_at_hand(const Case& asked) {
  // A key that was guarded locally must be looked for there first.
  if (asked.policy.on_store_down == core::OnStoreDown::local) return {};
  store::Reply reply = store_->peek(asked.operation.id);
  return reply.row ? judge_row(asked.policy, asked.operation, std::move(reply)) : Admission();
}

std::optional<Admission> Guard::instead_of_claiming(const Case& asked, bool has_room) {
  if (asked.only_look) return Admission{Verdict::run};
  if (!has_room) return unavailable("too many writes are waiting for it");
  const std::optional<core::Rate>& limit = asked.policy.max_doubts;
  if (limit && !asked.brake->lets_through(*limit, net::Clock::now())) return Admission{Verdict::held_back};
  return std::nullopt;
}

net::Task<Admission> Guard::try_admit(store::Store& store, const Case& asked) {
  const auto& [policy, operation, brake, job, only_look] = asked;
  const bool has_room = &store != store_.get() || late_write_count_ < kMaxLateWrites;
  // A key that may not be claimed may still have a result to replay.
  bool may_claim = has_room && !only_look && (brake == nullptr || !brake->engaged());
  const net::Deadline deadline = net::after(store_timeout_);
  auto claim = std::make_unique<Claim>(*this, store, policy, operation, brake);
  if (!job.empty()) claim->leave_to_workers(job);
  while (true) {
    net::Task<store::Reply> asking = may_claim ? claim->take(deadline) : store.get(operation.id, deadline);
    store::Reply reply = co_await asking;
    if (reply.status == Status::applied) co_return Admission{Verdict::run, std::move(claim)};
    if (reply.cause == store::kHeldByTransaction) co_return Admission{Verdict::in_progress};
    if (reply.status != Status::found) co_return unavailable(reply.cause);
    if (reply.row) {
      Admission judged = judge_row(policy, operation, std::move(reply));
      if (judged.verdict != Verdict::run) co_return judged;
      claim->follow(judged.entry);
    }
    if (may_claim) continue;
    if (std::optional<Admission> refusal = instead_of_claiming(asked, has_room)) co_return std::move(*refusal);
    claim->make_probe();
    may_claim = true;
  }
}

void Guard::write_later(const Holder& holder, std::optional<store::Write> next) {
  late_writes_.spawn(keep_writing(holder, std::move(next), net::Deadline::min()));
}

void Guard::undo_later(const Holder& holder, net::Deadline deadline) {
  late_writes_.spawn(keep_writing(holder, std::nullopt, deadline));
}

net::Task<> Guard::keep_writing(Holder holder, std::optional<store::Write> next, net::Deadline not_sure_before) {
  ++late_write_count_;
  net::Backoff pauses(10ms, 1s);
  while (true) {
    const net::Deadline began = net::Clock::now();
    // No caller is waiting, and a large result may need longer than callers are given.
    const Holder::Result result = co_await holder.write(next, began + std::max(store_timeout_, kLateWriteTimeout));
    if (result != Holder::Result::not_yet && began >= not_sure_before) break;
    co_await net::sleep(pauses.next());
  }
  --late_write_count_;
}

}  // namespace semel::guard
