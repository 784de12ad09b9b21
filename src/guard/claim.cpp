#include "guard/claim.hpp"

namespace semel::guard {
namespace {

using Kind = core::Event::Kind;
using Status = store::Reply::Status;

}  // namespace

Claim::Claim(Guard& guard, store::Store& store, const core::Policy& policy, const core::Operation& operation,
             Brake* brake)
    : guard_(guard),
      policy_(policy),
      operation_(operation),
      brake_(brake),
      record_(core::claim(policy, operation, guard.random_.attempt(), net::system_time())),
      holder_{&store, operation.id, record_.attempt} {}

void Claim::leave_to_workers(std::string_view job) {
  record_.job = job;
  record_.lease = 0s;
}

void Claim::follow(const Entry& earlier) {
  replaces_ = earlier.row->revision;
  notes_ = core::pack_notes(core::history(earlier.found));
  record_.notes = notes_;
}

net::Task<store::Reply> Claim::take(net::Deadline deadline) {
  const std::optional<store::Revision> expected = std::exchange(replaces_, std::nullopt);
  holder_.revision = guard_.random_.revision();
  lease_ends_ = net::after(policy_.lease);
  store::Reply reply =
      co_await holder_.store->swap(holder_.id, expected, write_of(policy_, record_, holder_.revision), deadline);
  if (reply.status == Status::applied && record_.job.empty() && policy_.lease < kForever) renewing_ = renew();
  // A job that has landed stays, since a retry may already have been told that it is accepted.
  if (reply.status == Status::unknown && record_.job.empty()) guard_.undo_later(holder_, deadline);
  co_return reply;
}

net::Task<> Claim::renew() {
  const Duration interval = std::max(1ms, policy_.lease / kRenewalsPerLease);
  for (net::Deadline began = lease_ends_ - policy_.lease;;) {
    co_await net::sleep_until(began + interval);
    began = net::Clock::now();
    const std::optional<store::Write> write = write_of(policy_, record_, guard_.random_.revision());
    const Holder::Result result = co_await holder_.write(write, began + guard_.store_timeout_);
    if (result == Holder::Result::written) lease_ends_ = began + policy_.lease;
    if (result == Holder::Result::replaced) {
      lease_ends_ = began;
      co_return;
    }
  }
}

net::Task<> Claim::settle(const core::Ending& ending) {
  renewing_ = {};
  const std::optional<core::Record> next = core::settle(policy_, record_, ending);
  const bool in_doubt = next && next->state == core::Record::State::in_doubt;
  if (brake_ != nullptr && policy_.max_doubts && in_doubt) brake_->note_doubt(*policy_.max_doubts, net::Clock::now());
  if (is_probe_ && ending.outcome == core::Outcome::keep) brake_->note_good_probe();

  std::optional<store::Write> write;
  if (next) write = write_of(policy_, *next, guard_.random_.revision());
  const Holder::Result result = co_await holder_.write(write, net::after(guard_.store_timeout_));

  core::Event event{Kind::released, policy_, operation_, &record_.attempt, ending.status, ending.cause};
  if (ending.outcome == core::Outcome::keep) event.kind = Kind::kept;
  if (in_doubt) event.kind = Kind::put_in_doubt;
  if (result == Holder::Result::replaced) event.kind = Kind::replaced;
  guard_.emit_(event);
  if (result != Holder::Result::not_yet) co_return;
  event.kind = Kind::storing_later;
  guard_.emit_(event);
  guard_.write_later(holder_, std::move(write));
}

}  // namespace semel::guard
