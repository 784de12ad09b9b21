#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>

#include "core/policy.hpp"
#include "net/wait.hpp"

namespace semel::guard {

/// Holds back one route's new keys while too many end in doubt. All loops share it.
class Brake : Pinned {
 public:
  Brake() = default;

  [[nodiscard]] bool engaged() const { return engaged_.load(std::memory_order_relaxed); }

  /// While it is engaged: whether this new key is the one to find out if the API is well again.
  bool lets_through(const core::Rate& limit, net::Deadline now);

  void note_doubt(const core::Rate& limit, net::Deadline now);

  /// The doubts so far still count, so one more engages it again.
  void note_good_probe() { engaged_ = false; }

 private:
  std::atomic<bool> engaged_ = false;
  std::mutex mutex_;
  std::deque<net::Deadline> latest_doubts_;
  net::Deadline next_probe_;
};

/// By the route's name, so that a reload does not release them.
class Brakes {
 public:
  Brake& of(const std::string& route) {
    const std::lock_guard lock(mutex_);
    return brakes_[route];
  }

 private:
  std::mutex mutex_;
  std::map<std::string, Brake> brakes_;
};

}  // namespace semel::guard
