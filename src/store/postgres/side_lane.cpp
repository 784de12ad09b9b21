#include "store/postgres/side_lane.hpp"

namespace semel::store::postgres {
namespace {

constexpr size_t kMaxSideJobs = 2000;
/// Short, because others wait for the connection. A call for a locked row does its waiting between tries.
constexpr Duration kSideLockWait = 5ms;
/// Also keeps the clock from growing stale.
constexpr Duration kCloseAfter = 10s;
/// The server is silent while it compresses and logs a value, or reads one.
constexpr Duration kLargeValuePatience = 60s;

bool met_a_lock(const Failure& failure) { return failure.code == kLockTimeout || failure.code == kDeadlock; }

}  // namespace

/// The use of the connection, once `wait_for` has granted it.
class SideLane::Turn : Pinned {
 public:
  explicit Turn(SideLane& lane) : lane_(lane) {}
  ~Turn() {
    if (!held_) return;
    lane_.taken_ = false;
    lane_.freed_.notify();
    lane_.closing_ = lane_.close_when_idle();
  }

  void take() {
    held_ = lane_.taken_ = true;
    lane_.closing_ = {};
  }

 private:
  SideLane& lane_;
  bool held_ = false;
};

void SideLane::submit(Job job) {
  if (job_count_ < kMaxSideJobs) {
    jobs_.spawn(see_through(std::move(job)));
  } else {
    job.call->fail(kOverloaded);
  }
}

net::Task<Page> SideLane::list(Selection selection, Position after, net::Deadline deadline) {
  Turn turn(*this);
  const std::string_view cause = co_await wait_for(turn, deadline);
  if (!cause.empty()) co_return Page{.failure = cause};
  const Duration left = std::chrono::ceil<Duration>(deadline - net::Clock::now());
  co_return co_await list_page(*connection_, database_.space, selection, after, std::min(left, kLargeValuePatience));
}

net::Task<Work> SideLane::find_work(size_t most, net::Deadline deadline) {
  Turn turn(*this);
  const std::string_view cause = co_await wait_for(turn, deadline);
  if (!cause.empty()) co_return Work{.failure = cause};
  co_return co_await postgres::find_work(*connection_, database_.space, most, database_.options.timeout);
}

net::Task<> SideLane::see_through(Job job) {
  ++job_count_;
  Call& call = *job.call;
  std::optional<std::multiset<RowId>::iterator> mark;
  for (net::Backoff pauses(5ms, 500ms); !call.reply;) {
    const std::optional<Failure> failure = co_await try_once(job);
    if (!failure) continue;
    if (met_a_lock(*failure)) {
      if (!mark) mark = locked_.insert(call.id);
      co_await net::sleep(pauses.next());
    } else {
      give_up(call, *failure);
    }
  }
  if (mark) locked_.erase(*mark);
  --job_count_;
}

net::Task<std::optional<Failure>> SideLane::try_once(Job& job) {
  const SharedCall call = job.call;
  Turn turn(*this);
  const std::string_view cause = co_await wait_for(turn, call->deadline);
  if (!cause.empty()) call->fail(cause);
  if (call->reply) co_return std::nullopt;

  Batch batch({job});
  const Duration timeout = database_.options.timeout;
  const Batch::Terms terms{database_.space, kSideLockWait,
                           job.is_large ? std::max(timeout, kLargeValuePatience) : timeout};
  std::optional<Failure> failure = co_await batch.apply(*connection_, terms, clock_);
  for (Job& unanswered : batch.take_unanswered()) job = std::move(unanswered);
  // The time in a large answer is old when all of it has arrived.
  if (job.is_large && !failure) co_await probe(*connection_, database_.space, timeout, clock_);
  // A new connection sets the clock anew, and looks for a server that takes writes.
  if (failure && (failure->code == kTooLate || failure->code == kReadOnly)) connection_.reset();
  co_return failure;
}

void SideLane::give_up(Call& call, const Failure& failure) {
  if (failure.code == kTooLate) {
    call.fail(RemoteStore::kTooSlow);
    return;
  }
  database_.reporter.trouble("call", Severity::error, "PostgreSQL failed a call: " + failure.message);
  if (failure.code != kDiskFull) {
    call.fail("it reported an error");
    return;
  }
  call.answer({call.expected ? Reply::Status::not_sent : Reply::Status::full, nullptr, {}, "its disk is full"});
}

/// Says why there is no turn, or nothing once the connection is ready.
net::Task<std::string_view> SideLane::wait_for(Turn& turn, net::Deadline deadline) {
  while (taken_ && net::Clock::now() < deadline) co_await freed_.wait(deadline);
  if (net::Clock::now() >= deadline) co_return RemoteStore::kTooSlow;
  turn.take();
  if (connection_ && connection_->usable()) co_return "";
  connection_.reset();
  Opened opened = co_await connector_.open();
  connection_ = std::move(opened.connection);
  if (!opened.failure) co_return "";
  database_.reporter.trouble("call", Severity::error, "cannot open a second connection: " + opened.failure->message);
  co_return RemoteStore::kUnreachable;
}

net::Task<> SideLane::close_when_idle() {
  co_await net::sleep(kCloseAfter);
  connection_.reset();
}

}  // namespace semel::store::postgres
