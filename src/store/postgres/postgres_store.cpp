#include "store/postgres/postgres_store.hpp"

#include "net/loop_thread.hpp"
#include "store/postgres/expiry.hpp"
#include "store/postgres/side_lane.hpp"

namespace semel::store {
namespace postgres {
namespace {

constexpr size_t kMaxBatchCalls = 256;
constexpr size_t kMaxBatchBytes = 4 * kMiB;
constexpr size_t kMaxWaitingCalls = 100'000;
/// Another gateway holds a lock for one commit. What takes longer is left to the side lane.
constexpr Duration kBatchLockWait = 100ms;
/// Keeps the clock fresh, and the connection known to firewalls.
constexpr Duration kProbeInterval = 5s;
/// With less, the server would find a claim late, and roll back the others too.
constexpr Duration kLeastTimeLeft = 20ms;

/// One connection, with one batch on its way. Whoever is waiting when that ends is in the next.
class PostgresStore final : public RemoteStore {
 public:
  explicit PostgresStore(Database& database)
      : database_(database), connector_(database.connector(clock_)), side_lane_(database), serving_(keep_serving()) {}

  net::Task<Page> list(Selection selection, std::string cursor, net::Deadline deadline) override {
    std::optional<Position> after = read_cursor(cursor);
    if (!after) co_return Page{.failure = kBadCursor};
    if (!breaker_.cause().empty()) co_return Page{.failure = breaker_.cause()};
    co_return co_await side_lane_.list(std::move(selection), std::move(*after), deadline);
  }

  net::Task<Work> find_work(size_t most, net::Deadline deadline) override {
    if (!breaker_.cause().empty()) co_return Work{.failure = breaker_.cause()};
    co_return co_await side_lane_.find_work(most, deadline);
  }

  net::Task<std::string> inspect() override {
    co_await tried_.wait_unless(objection_.has_value(), net::after(database_.options.timeout));
    co_return objection_.value_or("");
  }

 private:
  void submit(const SharedCall& call) override {
    Job job{call};
    job.is_large = job.bytes() > kLargeValue;
    if (!breaker_.cause().empty()) {
      call->fail(breaker_.cause());
    } else if (job.is_large || side_lane_.is_locked(call->id)) {
      side_lane_.submit(std::move(job));
    } else if (waiting_.size() >= kMaxWaitingCalls) {
      call->fail(kOverloaded);
    } else {
      waiting_.push_back(std::move(job));
      work_.notify();
    }
  }

  net::Task<> keep_serving() {
    co_await net::until_idle();
    while (true) {
      Opened opened = co_await connector_.open();
      const bool is_mistake = opened.failure && opened.failure->kind == Failure::Kind::misconfigured;
      objection_ = is_mistake ? opened.failure->message : "";
      const bool inspector_will_say = is_mistake && tried_.awaited();
      tried_.notify();
      if (opened.failure) {
        if (!inspector_will_say) go_down(*opened.failure);
        co_await net::sleep(breaker_.next_pause());
        continue;
      }
      breaker_.close();
      database_.reporter.relief("link", "PostgreSQL is back");
      // A connection that merely broke is no outage unless the next one fails, and calls wait for that.
      const std::optional<Failure> failure = co_await serve(*opened.connection);
      if (failure && failure->kind == Failure::Kind::silent) go_down(*failure);
    }
  }

  void go_down(const Failure& failure) {
    database_.reporter.trouble("link", Severity::error, "PostgreSQL cannot be used: " + failure.message);
    breaker_.open(failure.code == kReadOnly ? "it is read-only" : kUnreachable);
    for (const Job& job : std::exchange(waiting_, {})) job.call->fail(breaker_.cause());
  }

  /// Returns when the connection is of no more use.
  net::Task<std::optional<Failure>> serve(Connection& connection) {
    const Duration timeout = database_.options.timeout;
    const Batch::Terms terms{database_.space, std::min(kBatchLockWait, timeout / 4), timeout};
    std::optional<Failure> failure;
    while (!failure) {
      const bool has_work = co_await work_.wait_unless(!waiting_.empty(), net::after(kProbeInterval));
      co_await net::until_idle();
      if (!connection.usable()) break;
      if (has_work) failure = co_await apply_next_batch(connection, terms);
      if (failure && failure->may_have_committed()) break;
      // After an error, this tells whether the fault was the batch's or is the server's.
      if (failure || !has_work) failure = co_await probe(connection, database_.space, timeout, clock_);
    }
    co_return failure;
  }

  net::Task<std::optional<Failure>> apply_next_batch(Connection& connection, Batch::Terms terms) {
    std::vector<Job> jobs = take_jobs();
    if (jobs.empty()) co_return std::nullopt;
    Batch batch(std::move(jobs));
    const net::Deadline began = net::Clock::now();
    const std::optional<Failure> failure = co_await batch.apply(connection, terms, clock_);

    const bool was_late = failure && failure->code == kTooLate;
    // One of the calls met a lock or an error. Only trying each alone shows which.
    const bool split_up = failure && !was_late && failure->code != kReadOnly && connection.usable();
    const net::Deadline next_would_end = net::Clock::now() + (net::Clock::now() - began);
    std::vector<Job> again;
    for (Job& job : batch.take_unanswered()) {
      if (was_late && job.call->deadline < next_would_end) {
        job.call->fail(kTooSlow);
      } else if (split_up || job.is_large) {
        side_lane_.submit(std::move(job));
      } else {
        again.push_back(std::move(job));
      }
    }
    waiting_.insert(waiting_.begin(), again.begin(), again.end());
    co_return failure;
  }

  std::vector<Job> take_jobs() {
    const net::Deadline too_soon = net::after(kLeastTimeLeft);
    std::vector<Job> jobs;
    for (size_t bytes = 0; !waiting_.empty() && jobs.size() < kMaxBatchCalls && bytes < kMaxBatchBytes;) {
      Job job = std::move(waiting_.front());
      waiting_.pop_front();
      if (job.call->deadline < too_soon) job.call->fail(kTooSlow);
      if (job.call->reply) continue;
      bytes += job.bytes();
      jobs.push_back(std::move(job));
    }
    return jobs;
  }

  Database& database_;
  ServerClock clock_;
  Connector connector_;
  SideLane side_lane_;
  Breaker breaker_;
  std::deque<Job> waiting_;
  net::Event work_;
  /// Set once connecting has been tried.
  std::optional<std::string> objection_;
  net::Event tried_;
  net::Task<> serving_;
};

class PostgresBackend final : public Backend {
 public:
  PostgresBackend(const std::string& url, RemoteOptions options) : database_(url, std::move(options)) {}

  std::unique_ptr<Store> connect() override { return std::make_unique<PostgresStore>(database_); }

 private:
  Database database_;
  net::LoopThread<Expiry> expiry_{database_};
};

}  // namespace
}  // namespace postgres

std::unique_ptr<Backend> open_postgres(const std::string& url, RemoteOptions options) {
  return std::make_unique<postgres::PostgresBackend>(url, std::move(options));
}

}  // namespace semel::store
