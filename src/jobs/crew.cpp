#include "jobs/crew.hpp"

#include "jobs/relay.hpp"

namespace semel::jobs {
namespace {

// For jobs that other processes accept, and those whose wait ends.
constexpr Duration kBetweenLooksForWork = 100ms;
constexpr Duration kBetweenCounts = 1s;
constexpr Duration kBetweenCountsNearTheLimit = 50ms;
constexpr int kRestPerCount = 10;
constexpr size_t kMaxPrefetch = 256;
constexpr Duration kForTheLastPublishing = 1s;

}  // namespace

Crew::Crew(const Office& office, size_t concurrency, std::unique_ptr<Broker> broker)
    : office_(office), broker_(std::move(broker)), worker_(office, concurrency) {
  if (broker_) publisher_ = broker_->publisher("");
  for (const Office::Desk& desk : office_.desks) {
    if (desk.intake == nullptr) continue;
    desk.intake->set_bell(&bell_);
    duties_.push_back(keep_counting(desk));
    if (broker_) {
      relays_.spawn(keep_moving(desk));
    } else if (concurrency > 0) {
      duties_.push_back(keep_moving(desk));
    }
  }
  if (!broker_ || concurrency == 0) return;
  consumer_ = broker_->consumer(std::min(concurrency, kMaxPrefetch));
  duties_.push_back(worker_.consume(*consumer_, strays_.emplace(*broker_, *consumer_)));
}

Crew::~Crew() {
  for (const Office::Desk& desk : office_.desks) {
    if (desk.intake != nullptr) desk.intake->set_bell(nullptr);
  }
}

net::Task<> Crew::keep_moving(const Office::Desk& desk) {
  while (!stopping_) {
    const size_t rings_before = rings_;
    net::Task<size_t> moving = publisher_ ? relay_due(office_, desk, *publisher_) : worker_.take_due(desk);
    const size_t moved = co_await moving;
    co_await rung_.wait_unless(stopping_ || moved > 0 || rings_ != rings_before, net::after(kBetweenLooksForWork));
    co_await net::until_idle();
  }
}

net::Task<> Crew::keep_counting(const Office::Desk& desk) {
  for (net::Deadline due_at;;) {
    const net::Deadline began = net::Clock::now();
    if (began >= due_at || desk.intake->half_full()) {
      const size_t accepted_before = desk.intake->accepted_so_far();
      const store::Work work = co_await desk.clerk().find_work(0);
      if (work.failure.empty()) desk.intake->set_count(work.total, accepted_before);
      due_at = net::after(kBetweenCounts);
    }
    const auto took = std::chrono::floor<Duration>(net::Clock::now() - began);
    co_await net::sleep(std::clamp(kRestPerCount * took, kBetweenCountsNearTheLimit, kBetweenCounts));
  }
}

net::Task<bool> Crew::drain(net::Deadline deadline) {
  stopping_ = true;
  rung_.notify();
  duties_.clear();
  if (consumer_) consumer_->stop();
  net::Task<bool> calls = worker_.drain(deadline);
  // A job that is marked as published, and then is not, would wait for a whole lease.
  co_await relays_.join(std::min(deadline, net::after(kForTheLastPublishing)));
  co_return co_await calls;
}

}  // namespace semel::jobs
