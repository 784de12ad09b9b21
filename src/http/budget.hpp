#pragma once

#include <atomic>
#include <cstddef>
#include <utility>

#include "base/pinned.hpp"

namespace semel::http {

/// A limit that all threads share, on bytes or on connections.
class Budget : Pinned {
 public:
  /// Each reservation may hold `allowance` without being counted, so that small requests touch nothing shared.
  explicit Budget(size_t limit, size_t allowance = 0) : limit_(limit), allowance_(allowance) {}

  [[nodiscard]] bool overdrawn() const { return used_.load(std::memory_order_relaxed) > limit_; }

 private:
  friend class Reservation;

  size_t limit_;
  size_t allowance_;
  std::atomic<size_t> used_ = 0;
};

class Reservation : Pinned {
 public:
  explicit Reservation(Budget& budget) : budget_(budget) {}
  ~Reservation() { force(0); }

  /// Holds `amount` in all, if the budget has room; else stays as it was.
  [[nodiscard]] bool resize(size_t amount) {
    const size_t before = counted_;
    if (count(amount) <= budget_.limit_ || counted_ <= before) return true;
    force(before + budget_.allowance_);
    return false;
  }

  /// Whether it is within the allowance.
  [[nodiscard]] bool is_free() const { return counted_ == 0; }

  /// Holds `amount` even past the limit, for what must not be dropped.
  void force(size_t amount) { count(amount); }

 private:
  /// Returns the budget's new total, or 0 if it did not change.
  size_t count(size_t amount) {
    const size_t counted = amount > budget_.allowance_ ? amount - budget_.allowance_ : 0;
    const size_t change = counted - std::exchange(counted_, counted);  // Wraps around when it shrinks.
    return change == 0 ? 0 : budget_.used_.fetch_add(change, std::memory_order_relaxed) + change;
  }

  Budget& budget_;
  size_t counted_ = 0;
};

}  // namespace semel::http
