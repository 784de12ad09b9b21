#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace payments {

// Stops payments between the charge and the answer, the moment at which a retry is most dangerous.
class Hold {
 public:
  struct State {
    bool on = false;
    int waiting = 0;
  };

  State state() const {
    const std::scoped_lock lock(mutex_);
    return state_;
  }

  void start() {
    const std::scoped_lock lock(mutex_);
    state_.on = true;
  }

  void release() {
    const std::scoped_lock lock(mutex_);
    state_ = {};
    ++releases_;
    released_.notify_all();
  }

  void wait_while_on() {
    std::unique_lock lock(mutex_);
    if (!state_.on) return;
    ++state_.waiting;
    // By count, since the hold may be on again before this thread wakes.
    released_.wait(lock, [this, before = releases_] { return releases_ != before; });
  }

 private:
  mutable std::mutex mutex_;
  std::condition_variable released_;
  State state_;
  std::uint64_t releases_ = 0;
};

}  // namespace payments
