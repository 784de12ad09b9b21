#pragma once

#include <mutex>

#include "jobs/sealer.hpp"
#include "net/doorbell.hpp"

namespace semel::jobs {

/// Where the loops that accept one store's jobs meet the loop that works on them. It bounds the backlog, by the
/// store's last count and what has been accepted here since.
class Intake : Pinned {
 public:
  Intake(size_t max_backlog, Sealer sealer) : max_backlog_(max_backlog), sealer_(std::move(sealer)) {}

  [[nodiscard]] const Sealer& sealer() const { return sealer_; }

  /// False if the backlog is full. Otherwise `end_accepting` must follow.
  bool begin_accepting() {
    const std::lock_guard lock(mutex_);
    if (backlog() >= max_backlog_) return false;
    ++being_accepted_;
    return true;
  }

  void end_accepting(bool accepted) {
    const std::lock_guard lock(mutex_);
    --being_accepted_;
    if (!accepted) return;
    ++accepted_;
    if (bell_ != nullptr) bell_->ring();
  }

  /// It is rung for each new job. Null for none.
  void set_bell(net::Doorbell* bell) {
    const std::lock_guard lock(mutex_);
    bell_ = bell;
  }

  [[nodiscard]] bool half_full() const {
    const std::lock_guard lock(mutex_);
    return 2 * backlog() >= max_backlog_;
  }

  /// Take this before the store is asked for a count, and give it back with the count.
  [[nodiscard]] size_t accepted_so_far() const {
    const std::lock_guard lock(mutex_);
    return accepted_;
  }

  void set_count(size_t count, size_t accepted_before) {
    const std::lock_guard lock(mutex_);
    counted_ = count;
    accepted_before_count_ = accepted_before;
  }

 private:
  [[nodiscard]] size_t backlog() const { return counted_ + (accepted_ - accepted_before_count_) + being_accepted_; }

  size_t max_backlog_;
  Sealer sealer_;
  mutable std::mutex mutex_;
  net::Doorbell* bell_ = nullptr;
  size_t counted_ = 0;
  size_t accepted_before_count_ = 0;
  size_t accepted_ = 0;
  size_t being_accepted_ = 0;
};

}  // namespace semel::jobs
