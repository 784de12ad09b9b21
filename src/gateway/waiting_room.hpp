#pragma once

#include <map>
#include <mutex>

#include "core/operation.hpp"
#include "net/loop.hpp"

namespace semel::gateway {

/// Wakes the duplicates that wait on any loop as soon as their original ends in this process. It only saves time:
/// they also keep asking the store, which is how they learn of an original that runs elsewhere.
class WaitingRoom : Pinned {
 public:
  WaitingRoom() = default;

  /// Sleeps until the operation is announced, or the deadline.
  net::Task<> wait(core::OperationId id, net::Deadline deadline);

  void announce(const core::OperationId& id);

 private:
  struct Waiter {
    net::Loop* loop;
    /// Only its loop may touch it, and by then it may be gone.
    std::weak_ptr<net::Event> woken;
  };
  class Seat;

  std::mutex mutex_;
  std::multimap<core::OperationId, Waiter> waiters_;
};

}  // namespace semel::gateway
