#pragma once

#include <future>
#include <thread>

#include "net/loop.hpp"

namespace semel::net {

/// A thread with a loop of its own, and a `State` that lives on it. Other threads only post to it.
template <class State>
class LoopThread : Pinned {
 public:
  /// Throws what the constructor of `State` throws.
  template <class... Arguments>
  explicit LoopThread(Arguments&... arguments) {
    std::promise<OnThread*> started;
    std::future<OnThread*> result = started.get_future();
    thread_ = std::jthread([&, started = std::move(started)]() mutable {
      std::optional<OnThread> self;
      try {
        started.set_value(&self.emplace(arguments...));
      } catch (const std::exception&) {
        started.set_exception(std::current_exception());
      }
      if (self) self->loop.run(self->until_stopped());
    });
    on_thread_ = result.get();
  }

  /// Cuts off whatever still runs.
  ~LoopThread() {
    on_thread_->loop.post([self = on_thread_] { self->stopped.notify(); });
  }

  void post(std::function<void(State&)> work) {
    on_thread_->loop.post([self = on_thread_, work = std::move(work)] { work(self->state); });
  }

 private:
  struct OnThread {
    template <class... Arguments>
    explicit OnThread(Arguments&... arguments) : state(arguments...) {}

    Task<> until_stopped() { co_await stopped.wait(); }

    Loop loop;
    State state;
    Event stopped;
  };

  OnThread* on_thread_ = nullptr;
  std::jthread thread_;
};

}  // namespace semel::net
