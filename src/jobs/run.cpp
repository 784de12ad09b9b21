#include "jobs/run.hpp"

#include "core/job_record.hpp"
#include "net/backoff.hpp"

namespace semel::jobs {
namespace {

using Written = guard::Holder::Result;

// A job's row holds its request, which may need longer than callers are given.
constexpr Duration kJobWriteTimeout = 30s;

}  // namespace

net::Task<Run::Taking> Run::take() {
  using Result = guard::Handled::Result;
  while (true) {
    guard::Handled read = co_await memory_.read(desk_.clerk(), id_);
    if (read.result == Result::unavailable && read.cause != core::kUnreadableRecord) co_return Taking::store_down;
    if (!read.entry) co_return Taking::no_record;
    entry_ = std::move(*read.entry);
    std::optional<core::Job> job = core::decode_job(entry_.found.record.job);
    if (!job || !core::may_take(entry_.found, *job)) co_return Taking::not_available;
    job_ = std::move(*job);
    terms_ = office_.terms_for(entry_.found.record);

    core::resume(job_, net::system_time());
    if (job_.stuck()) {
      // The attempt stays that of the silent worker, whose answer may yet settle it.
      const std::string parked = core::record_with(terms_->policy, entry_.found.record, job_, 0s);
      const guard::Handled handled = co_await desk_.clerk().replace(terms_->policy, entry_, parked);
      if (handled.result == Result::conflict) continue;
      if (handled.ok()) report();
      co_return handled.result == Result::unavailable ? Taking::store_down : Taking::not_available;
    }
    entry_.found.record.attempt = desk_.guard->random().attempt();
    holder_ = {&desk_.guard->store(), id_, entry_.found.record.attempt, entry_.row->revision};
    const bool held = co_await hold();
    if (held) co_return Taking::taken;
  }
}

net::Task<> Run::carry_on() {
  const std::optional<std::string> payload = desk_.intake->sealer().open(id_, job_.nonce, job_.sealed);
  while (true) {
    core::Heard heard{core::Heard::Kind::not_sent, "its request cannot be decrypted with this worker's SEMEL_SECRET"};
    if (payload) {
      const net::Task<> renewing = keep_lease();
      const Caller::Errand errand{id_,
                                  entry_.found.record,
                                  job_,
                                  *payload,
                                  *terms_,
                                  office_.tracer,
                                  [this] { return net::Clock::now() < lease_ends_; }};
      heard = co_await caller_.call(errand);
    }
    office_.on_call(terms_->policy, core::meaning_of(job_, heard));
    const Duration pause = core::hear(job_, std::move(heard), net::system_time(), desk_.guard->random().chance());
    if (job_.ended || job_.stuck() || pause > 0s || stopping_) {
      const bool stored = co_await store(pause);
      if (stored) report();
      co_return;
    }
    const bool held = co_await hold();
    if (!held) co_return;
  }
}

net::Task<bool> Run::hold() {
  core::begin_call(job_, net::system_time());
  return store(terms_->policy.lease);
}

net::Task<bool> Run::store(Duration due_in) {
  const core::Policy& policy = terms_->policy;
  std::optional<store::Write> write =
      guard::write_of(policy, core::record_with(policy, entry_.found.record, job_, due_in), 0);
  for (net::Backoff pauses(10ms, 1s);;) {
    // A new revision each time, so that the lease counts from this try and not from an earlier one.
    write->revision = desk_.guard->random().revision();
    const net::Deadline began = net::Clock::now();
    const Written result = co_await holder_.write(write, began + kJobWriteTimeout);
    if (result != Written::not_yet) {
      lease_ends_ = result == Written::written ? began + due_in : began;
      co_return result == Written::written;
    }
    co_await net::sleep(pauses.next());
  }
}

net::Task<> Run::keep_lease() {
  const Duration lease = terms_->policy.lease;
  for (bool held = true; held;) {
    co_await net::sleep_until(lease_ends_ - lease + (lease / guard::kRenewalsPerLease));
    held = co_await store(lease);
  }
}

void Run::report() const {
  using Kind = core::Event::Kind;
  if (!job_.ended && !job_.stuck()) return;
  const int status = job_.ended ? job_.answer.status : job_.call().status;
  const std::string_view cause = job_.ended ? core::name_of(job_.status()) : std::string_view(job_.call().cause);
  desk_.clerk().emit(job_.ended ? Kind::kept : Kind::put_in_doubt, terms_->policy, entry_, core::Actor::holder, status,
                     cause);
}

}  // namespace semel::jobs
