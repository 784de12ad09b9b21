#pragma once

#include <chrono>
#include <coroutine>
#include <ctime>

#include <boost/intrusive/list.hpp>
#include <boost/intrusive/set_hook.hpp>

#include "base/pinned.hpp"
#include "base/units.hpp"

namespace semel::net {

inline std::chrono::nanoseconds read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

/// Steady, and exact to the kernel's tick of 1 to 10 ms. A request reads it a dozen times, and the exact clock costs
/// several times as much.
struct Clock : std::chrono::steady_clock {
  static time_point now() { return time_point(read_clock(CLOCK_MONOTONIC_COARSE)); }
};

using Deadline = Clock::time_point;

inline constexpr Deadline kNever = Deadline::max();

inline Deadline after(Duration duration) { return Clock::now() + duration; }

inline Time system_time() { return Time(std::chrono::floor<Duration>(read_clock(CLOCK_REALTIME_COARSE))); }

class Wait;
using AutoUnlink = boost::intrusive::link_mode<boost::intrusive::auto_unlink>;
using WaitList = boost::intrusive::list<Wait, boost::intrusive::constant_time_size<false>>;

/// The one way in which a task sleeps. `co_await` gives true when it was woken, and false at the deadline.
/// It unlinks itself when destroyed, which is what makes every task safe to cancel.
class [[nodiscard]] Wait : public boost::intrusive::list_base_hook<AutoUnlink>,
                           public boost::intrusive::set_base_hook<AutoUnlink>,
                           Pinned {
 public:
  Wait(WaitList* list, Deadline deadline, bool already = false) : list_(list), deadline_(deadline), woken_(already) {}

  [[nodiscard]] bool await_ready() const { return woken_; }
  void await_suspend(std::coroutine_handle<> task);
  bool await_resume() const { return woken_; }  // NOLINT(modernize-use-nodiscard): a sleep has no use for it

  bool operator<(const Wait& other) const { return deadline_ < other.deadline_; }

 private:
  friend class Loop;

  WaitList* list_;
  Deadline deadline_;
  bool woken_;
  std::coroutine_handle<> task_;
};

inline Wait sleep_until(Deadline deadline) { return {nullptr, deadline}; }
inline Wait sleep(Duration duration) { return sleep_until(after(duration)); }

/// Lets the turn's other tasks run first. When all of them read, then all compute, then all write, each kind of code
/// stays in the processor's caches.
Wait yield();

/// Waits until the loop has nothing else to do, or has done a few turns' worth of it.
Wait until_idle();

/// Wakes the tasks that wait for it now; it remembers nothing. They run later in the same turn of the loop, never
/// inside `notify`. For one loop only.
class Event : Pinned {
 public:
  Wait wait(Deadline deadline = kNever) { return {&waiting_, deadline}; }
  Wait wait_unless(bool already, Deadline deadline) { return {&waiting_, deadline, already}; }
  [[nodiscard]] bool awaited() const { return !waiting_.empty(); }
  void notify();

 private:
  WaitList waiting_;
};

}  // namespace semel::net
