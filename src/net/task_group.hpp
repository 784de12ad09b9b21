#pragma once

#include "net/task.hpp"
#include "net/wait.hpp"

namespace semel::net {

/// Owns tasks that nobody awaits. Destroying the group cancels those that still run.
class TaskGroup : Pinned {
 public:
  TaskGroup() = default;
  ~TaskGroup() {
    while (!members_.empty()) std::coroutine_handle<Member>::from_promise(members_.front()).destroy();
  }

  void spawn(Task<> task) {
    if (!task.done()) own(std::move(task));
  }

  /// Waits until no task is left. False at the deadline.
  Task<bool> join(Deadline deadline) {
    while (!members_.empty()) {
      const bool in_time = co_await ended_.wait(deadline);
      if (!in_time) co_return false;
    }
    co_return true;
  }

 private:
  struct Member;
  struct Owned {
    using promise_type = Member;
  };

  /// The promise of a coroutine that frees itself when it ends.
  struct Member : boost::intrusive::list_base_hook<AutoUnlink> {
    Member(TaskGroup& group, Task<>& /*task*/) { group.members_.push_back(*this); }
    // NOLINTBEGIN(readability-convert-member-functions-to-static): the compiler calls them on the object
    Owned get_return_object() { return {}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
    // NOLINTEND(readability-convert-member-functions-to-static)
  };

  Owned own(Task<> task) {
    co_await task;
    ended_.notify();
  }

  boost::intrusive::list<Member, boost::intrusive::constant_time_size<false>> members_;
  Event ended_;
};

}  // namespace semel::net
