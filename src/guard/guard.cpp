#include "guard/guard.hpp"

#include "guard/claim.hpp"
#include "net/backoff.hpp"

namespace semel::guard {
namespace {

using core::Verdict;
using Kind = core::Event::Kind;
using Status = store::Reply::Status;

constexpr size_t kMaxLateWrites = 10'000;
constexpr Duration kLateWriteTimeout = 60s;

Admission unavailable(std::string_view cause) { return {.cause = cause}; }

Kind event_kind(const Admission& admission) {
  if (!admission.verdict) return Kind::store_refused;
  switch (*admission.verdict) {
    case Verdict::run: return Kind::claimed;
    case Verdict::replay:
    case Verdict::not_kept: return Kind::replayed;
    case Verdict::in_progress: return Kind::in_progress;
    case Verdict::in_doubt: return Kind::found_in_doubt;
    case Verdict::payload_mismatch: return Kind::payload_mismatch;
    case Verdict::caller_mismatch: break;
  }
  return Kind::caller_mismatch;
}

}  // namespace

Guard::Guard(store::Backend& store, store::Backend& fallback, Duration store_timeout, core::EventSink emit)
    : store_(store.connect()), fallback_(fallback.connect()), store_timeout_(store_timeout), emit_(std::move(emit)) {}

net::Task<Admission> Guard::admit(const core::Policy& policy, const core::Operation& operation) {
  const net::Deadline give_up_at = policy.wait > 0s ? net::after(policy.wait) : net::Deadline::min();
  net::Backoff pauses(2ms, 50ms);
  for (bool waited = false;; waited = true) {
    // Once the original is known to be running, an outage is no reason to run it again.
    const core::OnStoreDown on_store_down = waited ? core::OnStoreDown::refuse : policy.on_store_down;
    net::Task<Admission> trying = policy.on_store_down == core::OnStoreDown::local
                                      ? try_with_fallback(policy, operation, on_store_down)
                                      : try_admit(*store_, policy, operation);
    Admission admission = co_await trying;
    if (admission.verdict == Verdict::in_progress && net::Clock::now() < give_up_at) {
      co_await net::sleep_until(std::min(net::after(pauses.next()), give_up_at));
      continue;
    }

    core::Event event{event_kind(admission), operation, nullptr, admission.found.status, admission.cause};
    if (admission.claim) event.attempt = &admission.claim->attempt();
    if (admission.row) event.attempt = &admission.found.attempt;
    if (!admission.verdict && on_store_down == core::OnStoreDown::pass) {
      admission.verdict = Verdict::run;
      event.kind = Kind::passed_unguarded;
    }
    emit_(event);
    co_return admission;
  }
}

net::Task<Admission> Guard::try_with_fallback(const core::Policy& policy, const core::Operation& operation,
                                              core::OnStoreDown on_store_down) {
  // A key that was guarded here during an outage stays here, since the store has never heard of it.
  const store::Reply local = co_await fallback_->get(operation.id, net::after(store_timeout_));
  if (!local.row) {
    Admission admission = co_await try_admit(*store_, policy, operation);
    if (admission.verdict || on_store_down != core::OnStoreDown::local) co_return admission;
    emit_({.kind = Kind::guarded_locally, .operation = operation, .cause = admission.cause});
  }
  co_return co_await try_admit(*fallback_, policy, operation);
}

net::Task<Admission> Guard::try_admit(store::Store& store, const core::Policy& policy,
                                      const core::Operation& operation) {
  const bool may_claim = &store != store_.get() || late_write_count_ < kMaxLateWrites;
  const net::Deadline deadline = net::after(store_timeout_);
  auto claim = std::make_unique<Claim>(*this, store, policy, operation);
  for (std::optional<store::Revision> expected;;) {
    net::Task<store::Reply> asking = may_claim ? claim->take(expected, deadline) : store.get(operation.id, deadline);
    store::Reply reply = co_await asking;
    if (reply.status == Status::applied) co_return Admission{Verdict::run, std::move(claim)};
    if (reply.status != Status::found) co_return unavailable(reply.cause);

    expected.reset();
    if (reply.row) {
      const std::optional<core::Record> found = core::decode(reply.row->value);
      if (!found) co_return unavailable("this key's record is damaged, or was written by a newer Semel");
      const Verdict verdict = core::judge(policy, operation, *found, reply.now - reply.row->written_at);
      if (verdict != Verdict::run) co_return Admission{verdict, nullptr, *found, std::move(reply.row)};
      expected = reply.row->revision;
    }
    if (!may_claim) co_return unavailable("too many writes are waiting for it");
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
