#pragma once

#include <chrono>
#include <coroutine>

#include <boost/intrusive/list.hpp>
#include <boost/intrusive/set_hook.hpp>

#include "base/pinned.hpp"
#include "base/units.hpp"

namespace semel::net {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;

inline constexpr Deadline kNever = Deadline::max();

inline Deadline after(Duration duration) { return Clock::now() + duration; }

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
