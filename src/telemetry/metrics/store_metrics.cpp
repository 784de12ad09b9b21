#include "telemetry/metrics/store_metrics.hpp"

#include <algorithm>

namespace semel::telemetry {

class StoreMetrics::TimedStore final : public store::Store {
 public:
  TimedStore(std::unique_ptr<store::Store> store, Calls::Row& row) : store_(std::move(store)), row_(row) {}

  net::Task<store::Reply> get(store::RowId id, net::Deadline deadline) override {
    return timed(store_->get(id, deadline));
  }

  store::Reply peek(const store::RowId& id) override {
    store::Reply reply = store_->peek(id);
    if (reply.row) row_[0].add();
    return reply;
  }

  net::Task<store::Reply> swap(store::RowId id, std::optional<store::Revision> expected,
                               std::optional<store::Write> next, net::Deadline deadline) override {
    return timed(store_->swap(id, expected, std::move(next), deadline));
  }

  net::Task<store::Page> list(store::Selection selection, std::string cursor, net::Deadline deadline) override {
    return store_->list(std::move(selection), std::move(cursor), deadline);
  }

  net::Task<store::Work> find_work(size_t most, net::Deadline deadline) override {
    return store_->find_work(most, deadline);
  }

  net::Task<std::string> inspect() override { return store_->inspect(); }

 private:
  /// Only the wait is timed. What is answered at once, from memory, costs less than reading the exact clock would.
  net::Task<store::Reply> timed(net::Task<store::Reply> call) {
    if (!call.done()) return await_timed(std::move(call));
    row_[0].add();
    return call;
  }

  net::Task<store::Reply> await_timed(net::Task<store::Reply> call) {
    const auto began = std::chrono::steady_clock::now();
    store::Reply reply = co_await call;
    const std::chrono::nanoseconds wait = std::chrono::steady_clock::now() - began;
    const auto* bound = std::ranges::lower_bound(kBoundsInSeconds, std::chrono::duration<double>(wait).count());
    row_[static_cast<size_t>(bound - kBoundsInSeconds.begin())].add();
    row_[kNanoseconds].add(static_cast<uint64_t>(wait.count()));
    co_return reply;
  }

  std::unique_ptr<store::Store> store_;
  Calls::Row& row_;
};

class StoreMetrics::TimedBackend final : public store::Backend {
 public:
  TimedBackend(std::string name, std::unique_ptr<store::Backend> backend, Calls& calls)
      : name_(std::move(name)), backend_(std::move(backend)), calls_(calls) {}

  std::unique_ptr<store::Store> connect() override {
    return std::make_unique<TimedStore>(backend_->connect(), calls_.row(name_));
  }

 private:
  std::string name_;
  std::unique_ptr<store::Backend> backend_;
  Calls& calls_;
};

std::unique_ptr<store::Backend> StoreMetrics::measure(std::string name, std::unique_ptr<store::Backend> backend) {
  names_.insert(name);
  return std::make_unique<TimedBackend>(std::move(name), std::move(backend), calls_);
}

void StoreMetrics::report(Scrape& scrape) const {
  auto totals = calls_.totals();
  for (const std::string& name : names_) {
    const Calls::Totals& sums = totals[name];
    scrape.histogram({"idempotency_store_latency_seconds", "How long reads and writes waited for the store."},
                     {{"store", name}}, kBoundsInSeconds, std::span(sums).first(kNanoseconds),
                     static_cast<double>(sums[kNanoseconds]) / std::nano::den);
  }
}

}  // namespace semel::telemetry
