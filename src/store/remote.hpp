// What the stores on another machine share.
#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "net/backoff.hpp"
#include "store/store.hpp"

namespace semel::store {

enum class Severity : uint8_t { info, warning, error };

struct RemoteOptions {
  /// Keeps users of one server apart.
  std::string space = "semel";
  /// A server that owes an answer and is silent for this long is down.
  Duration timeout = 2s;
  /// Is told, from any thread, when the store runs into trouble and when that ends. Never quotes a password.
  std::function<void(Severity, std::string_view)> report = [](Severity, std::string_view) {};
};

/// Reports each change once, however many loops notice it.
class Reporter : Pinned {
 public:
  explicit Reporter(const RemoteOptions& options) : options_(options) {}

  void trouble(const std::string& topic, Severity severity, std::string_view message) {
    const std::lock_guard lock(mutex_);
    if (std::exchange(troubles_[topic], message) != message) options_.report(severity, message);
  }

  /// Silent unless the topic was in trouble.
  void relief(const std::string& topic, std::string_view message) {
    const std::lock_guard lock(mutex_);
    if (troubles_.erase(topic) != 0) options_.report(Severity::info, message);
  }

 private:
  const RemoteOptions& options_;
  std::mutex mutex_;
  std::map<std::string, std::string> troubles_;
};

/// While a server is known to be down, calls are refused at once instead of each waiting out its time-out. Only the
/// task that reconnects finds out when it is back, so no request is spent as a probe.
class Breaker {
 public:
  /// Empty while calls may go through.
  [[nodiscard]] std::string_view cause() const { return cause_; }

  /// `cause` is fixed text, which clients get to see.
  void open(std::string_view cause) { cause_ = cause; }
  void close() { *this = Breaker(); }

  /// How long to wait before the next try.
  Duration next_pause() { return pauses_.next(); }

 private:
  std::string_view cause_;
  net::Backoff pauses_{20ms, 1s};
};

/// Puts a deadline in terms of a server's clock, so that the server can refuse a write that comes too late.
class ServerClock {
 public:
  /// Call when a reply has told the server's time.
  void set(Time told) {
    told_ = told;
    heard_at_ = net::Clock::now();
  }

  /// Errs early: by the reply's time on its way, and by one tick of the coarse clock.
  [[nodiscard]] Time at(net::Deadline deadline) const {
    return told_ + std::min(std::chrono::floor<Duration>(deadline - heard_at_), kForever) - kTick;
  }

 private:
  static constexpr Duration kTick = 10ms;

  Time told_;
  net::Deadline heard_at_;
};

/// A `get` or `swap` on its way. It outlives a caller that has stopped waiting.
struct Call : Pinned {
  Call() = default;

  RowId id{};
  bool is_swap = false;
  std::optional<Revision> expected;
  std::optional<Write> next;
  net::Deadline deadline;
  /// Set while the server may act on it. A call that is not sent and has a reply must never be sent.
  bool sent = false;
  std::optional<Reply> reply;
  net::Event replied;

  /// The first answer counts.
  void answer(Reply given) {
    if (!reply) reply = std::move(given);
    replied.notify();
  }

  void fail(std::string_view cause) {
    answer({sent && is_swap ? Reply::Status::unknown : Reply::Status::not_sent, nullptr, {}, cause});
  }
};

using SharedCall = std::shared_ptr<Call>;

/// Turns `get` and `swap` into calls that can be gathered in batches.
class RemoteStore : public Store {
 public:
  static constexpr std::string_view kTooSlow = "it did not answer in time";
  static constexpr std::string_view kUnreachable = "it cannot be reached";

  net::Task<Reply> get(RowId id, net::Deadline deadline) final { return run(make_call(id, deadline)); }

  net::Task<Reply> swap(RowId id, std::optional<Revision> expected, std::optional<Write> next,
                        net::Deadline deadline) final {
    SharedCall call = make_call(id, deadline);
    call->is_swap = true;
    call->expected = expected;
    call->next = std::move(next);
    return run(std::move(call));
  }

 private:
  virtual void submit(const SharedCall& call) = 0;

  static SharedCall make_call(const RowId& id, net::Deadline deadline) {
    SharedCall call = std::make_shared<Call>();
    call->id = id;
    call->deadline = deadline;
    return call;
  }

  net::Task<Reply> run(SharedCall call) {
    submit(call);
    co_await call->replied.wait_unless(call->reply.has_value(), call->deadline);
    call->fail(kTooSlow);
    co_return std::move(*call->reply);  // NOLINT(bugprone-unchecked-optional-access): `fail` leaves one
  }
};

}  // namespace semel::store
