#include "telemetry/spool/spool.hpp"

#include <future>
#include <random>

#include <fmt/core.h>

#include "net/backoff.hpp"

namespace semel::telemetry {
namespace {

/// Collectors refuse requests of more than a few MiB.
constexpr size_t kMaxBatchBytes = 1 * kMiB;
constexpr Duration kLookForDropsEvery = 1s;
constexpr Duration kBetweenDropReports = 10s;

/// So that gateways which failed together do not come back together.
Duration jittered(Duration pause) {
  std::random_device random;
  return Duration(std::uniform_int_distribution<Duration::rep>(pause.count() / 2, pause.count())(random));
}

}  // namespace

Spool::Spool(Options options, Log& log, std::function<std::unique_ptr<Courier>()> make_courier)
    : options_(std::move(options)), log_(log) {
  std::promise<net::Loop*> started;
  std::future<net::Loop*> result = started.get_future();
  thread_ = std::jthread([this, make = std::move(make_courier), started = std::move(started)]() mutable {
    net::Loop loop;
    const std::unique_ptr<Courier> courier = make();
    started.set_value(&loop);
    loop.run(work(*courier));
  });
  loop_ = result.get();
}

Spool::~Spool() {
  loop_->post([this] {
    closing_ = true;
    close_asked_.notify();
    changed_.notify();
  });
  thread_.join();
  figures_.dropped += figures_.queued;
  report_drops();
}

void Spool::add(std::string_view item, bool essential) {
  std::unique_lock lock(mutex_);
  if (!essential && (figures_.queued >= options_.max_items || queued_bytes_ >= options_.max_bytes)) {
    ++figures_.dropped;
    return;
  }
  const bool was_empty = batches_.empty();
  if (was_empty) batches_.emplace_back();
  Batch& batch = batches_.back();
  batch.bytes += item;
  ++batch.count;
  ++figures_.queued;
  queued_bytes_ += item.size();
  const bool filled = batch.count >= options_.batch_items || batch.bytes.size() >= kMaxBatchBytes;
  if (filled) batches_.emplace_back().bytes.reserve(batch.bytes.size());
  lock.unlock();
  if (was_empty || filled) loop_->post([this] { changed_.notify(); });
}

bool Spool::overfull() const {
  const std::lock_guard lock(mutex_);
  return figures_.queued >= 2 * options_.max_items || queued_bytes_ >= 2 * options_.max_bytes;
}

Spool::Figures Spool::figures() const {
  const std::lock_guard lock(mutex_);
  return figures_;
}

net::Task<> Spool::work(Courier& courier) {
  const net::Task<> reporting = keep_reporting_drops();
  const net::Task<> delivering = keep_delivering(courier);
  co_await close_asked_.wait();
  co_await emptied_.wait_unless(delivering.done(), net::after(options_.last_chance));
}

net::Task<> Spool::keep_delivering(Courier& courier) {
  while (!closing_ || figures().queued > 0) {
    const Batch batch = co_await take();
    if (batch.count == 0) continue;
    const bool delivered = co_await deliver(courier, batch);
    {
      const std::lock_guard lock(mutex_);
      figures_.queued -= batch.count;
      queued_bytes_ -= batch.bytes.size();
      (delivered ? figures_.delivered : figures_.dropped) += batch.count;
    }
    co_await net::until_idle();  // A courier that never waits must not keep the loop from its timers.
  }
  emptied_.notify();
}

net::Task<Batch> Spool::take() {
  const auto waiting = [this] {
    const std::lock_guard lock(mutex_);
    return batches_.size();
  };
  while (!closing_ && waiting() == 0) co_await changed_.wait();
  const net::Deadline due = net::after(options_.delay);
  // Every batch but the last is full.
  while (!closing_ && waiting() == 1 && net::Clock::now() < due) co_await changed_.wait(due);
  const std::lock_guard lock(mutex_);
  if (batches_.empty()) co_return Batch();
  Batch batch = std::move(batches_.front());
  batches_.pop_front();
  co_return batch;
}

net::Task<bool> Spool::deliver(Courier& courier, const Batch& batch) {
  const net::Deadline give_up_at = net::after(options_.patience);
  net::Backoff pauses(100ms, 5s);
  while (true) {
    const std::optional<Courier::Failure> failure = co_await courier.carry(batch);
    if (std::exchange(failing_, failure.has_value()) != failure.has_value()) {
      log_.write(failure ? Level::warn : Level::info,
                 fmt::format("{} {}", options_.items, failure ? "cannot be delivered" : "are delivered again"),
                 {{"to", options_.destination}, {"cause", failure ? failure->cause : std::string_view()}});
    }
    if (!failure) co_return true;
    const net::Deadline next_try = net::after(std::max(jittered(pauses.next()), failure->least_pause));
    if (!failure->may_pass || next_try >= give_up_at) co_return false;
    const bool closing = co_await close_asked_.wait(next_try);
    if (closing) pauses = net::Backoff(100ms, 1s);
  }
}

net::Task<> Spool::keep_reporting_drops() {
  while (true) {
    co_await net::sleep(kLookForDropsEvery);
    if (figures().dropped == reported_drops_) continue;
    report_drops();
    co_await net::sleep(kBetweenDropReports);
  }
}

void Spool::report_drops() {
  const uint64_t dropped = figures().dropped;
  const auto count = static_cast<int64_t>(dropped - std::exchange(reported_drops_, dropped));
  if (count == 0) return;
  log_.write(Level::error, fmt::format("{} were dropped", options_.items),
             {{"to", options_.destination}, {"count", count}});
}

}  // namespace semel::telemetry
