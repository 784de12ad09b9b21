#include "jobs/worker.hpp"

#include <random>

#include "core/id_text.hpp"
#include "net/backoff.hpp"

namespace semel::jobs {
namespace {

using Taking = Run::Taking;

constexpr size_t kMaxTakenAtOnce = 128;
constexpr size_t kContendedWindow = 8 * kMaxTakenAtOnce;

}  // namespace

net::Task<> Worker::await_room() {
  while (busy_ >= concurrency_) co_await changed_.wait();
}

net::Task<size_t> Worker::take_due(const Office::Desk& desk) {
  co_await await_room();
  const size_t wanted = contended_ ? kContendedWindow : std::min(concurrency_ - busy_, kMaxTakenAtOnce);
  store::Work work = co_await desk.clerk().find_work(wanted);
  // Workers that all went for the oldest would mostly lose to each other.
  if (contended_) std::ranges::shuffle(work.due, std::minstd_rand(desk.guard->random().revision()));
  work.due.resize(std::min({work.due.size(), concurrency_ - busy_, kMaxTakenAtOnce}));

  const auto tally = std::make_shared<Tally>(Tally{work.due.size(), 0});
  for (const store::RowId& id : work.due) runs_.spawn(count_if_taken(desk, id, tally));
  while (tally->open > 0) co_await changed_.wait();
  contended_ = tally->taken < work.due.size();
  co_return tally->taken;
}

net::Task<> Worker::count_if_taken(const Office::Desk& desk, store::RowId id, std::shared_ptr<Tally> tally) {
  ++busy_;
  const Taking taking = co_await take(desk, id);
  if (taking == Taking::taken) {
    ++tally->taken;
  } else {
    --busy_;
  }
  --tally->open;
  changed_.notify();
}

net::Task<> Worker::consume(Consumer& consumer, Strays& strays) {
  while (true) {
    co_await await_room();
    Delivery delivery = co_await consumer.receive();
    if (const std::optional<store::RowId> id = core::parse_id(delivery.message.body)) {
      runs_.spawn(take_delivered(consumer, strays, delivery.tag, *id));
    } else {
      co_await strays.await_room();
      strays.set_aside(std::move(delivery));
    }
  }
}

/// The message is done with as soon as the job's lease is stored, so a slow job holds up no other.
net::Task<> Worker::take_delivered(Consumer& consumer, Strays& strays, uint64_t tag, store::RowId id) {
  ++busy_;
  Taking taking = co_await take_from_any_store(id);
  for (net::Backoff pauses(10ms, 1s); taking == Taking::store_down && !stopping_;) {
    co_await net::sleep(pauses.next());
    taking = co_await take_from_any_store(id);
  }
  if (taking == Taking::no_record) strays.note_unknown_operation();
  if (taking != Taking::store_down) consumer.acknowledge(tag);
  if (taking != Taking::taken) --busy_;
  changed_.notify();
}

/// A message does not name its store. One that is down, or has an older record with this id, must not hide the job.
net::Task<Taking> Worker::take_from_any_store(store::RowId id) {
  Taking otherwise = Taking::no_record;
  for (const Office::Desk& desk : office_.desks) {
    if (desk.intake == nullptr) continue;
    const Taking taking = co_await take(desk, id);
    if (taking == Taking::taken) co_return taking;
    if (taking != Taking::no_record && otherwise != Taking::not_available) otherwise = taking;
  }
  co_return otherwise;
}

/// A job that is taken runs on in the caller's place among the `busy_`.
net::Task<Taking> Worker::take(const Office::Desk& desk, store::RowId id) {
  auto run = std::make_unique<Run>(office_, desk, caller_, memory_, stopping_, id);
  const Taking taking = co_await run->take();
  if (taking == Taking::taken) runs_.spawn(carry_on(std::move(run)));
  co_return taking;
}

net::Task<> Worker::carry_on(std::unique_ptr<Run> run) {
  co_await run->carry_on();
  --busy_;
  changed_.notify();
}

net::Task<bool> Worker::drain(net::Deadline deadline) {
  stopping_ = true;
  memory_.close();
  return runs_.join(deadline);
}

}  // namespace semel::jobs
