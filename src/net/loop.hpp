#pragma once

#include <functional>
#include <memory>

#include "net/task.hpp"
#include "net/wait.hpp"

struct uv_loop_s;

namespace semel::net {

/// The event loop of the thread that creates it. Sockets, events and tasks belong to that thread, and must be
/// destroyed before the loop is.
class Loop : Pinned {
 public:
  Loop();
  ~Loop();

  static Loop& current();

  /// Runs the loop until `task` is done, and returns its result.
  template <class T>
  T run(Task<T> task) {
    while (!task.done()) turn();
    return task.await_resume();
  }

  /// Runs `work` on this loop. May be called from any thread.
  void post(std::function<void()> work);

  uv_loop_s* handle();

 private:
  friend class Event;
  friend class Wait;
  friend Wait yield();
  friend Wait until_idle();
  struct State;

  void turn();
  void set_timer(Wait& wait);
  void wake(Wait& wait, bool woken);

  std::unique_ptr<State> state_;
};

/// How many cores this process may use.
unsigned available_cores();

}  // namespace semel::net
