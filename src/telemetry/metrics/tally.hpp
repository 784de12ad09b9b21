#pragma once

#include <array>
#include <atomic>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/pinned.hpp"

namespace semel::telemetry {

/// One thread adds to it, with no locked instruction. Any thread may read it.
class Count {
 public:
  void add(uint64_t amount = 1) { value_.store(get() + amount, std::memory_order_relaxed); }
  [[nodiscard]] uint64_t get() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<uint64_t> value_ = 0;
};

/// Rows of counts by label. Each thread has rows of its own, which are added up only when someone asks.
template <size_t kColumns>
class Tally : Pinned {
 public:
  /// No two share a cache line.
  struct alignas(64) Row : std::array<Count, kColumns> {};
  using Totals = std::array<uint64_t, kColumns>;

  /// The calling thread's. It lasts as long as the tally, so labels must come from a bounded set.
  Row& row(const std::string& label) {
    Rows& rows = own_rows();
    if (const auto found = rows.find(label); found != rows.end()) return found->second;
    const std::lock_guard lock(mutex_);
    return rows[label];
  }

  [[nodiscard]] std::map<std::string, Totals> totals() const {
    std::map<std::string, Totals> totals;
    const std::lock_guard lock(mutex_);
    for (const Rows& rows : threads_) {
      for (const auto& [label, counts] : rows) {
        Totals& sums = totals[label];
        for (size_t column = 0; column < kColumns; ++column) sums[column] += counts[column].get();
      }
    }
    return totals;
  }

 private:
  using Rows = std::unordered_map<std::string, Row>;

  Rows& own_rows() {
    thread_local std::vector<Rows*> by_tally;
    if (number_ < by_tally.size() && by_tally[number_] != nullptr) return *by_tally[number_];
    by_tally.resize(std::max(by_tally.size(), number_ + 1));
    const std::lock_guard lock(mutex_);
    return *(by_tally[number_] = &threads_.emplace_back());
  }

  static size_t next_number() {
    static std::atomic<size_t> made = 0;
    return made++;
  }

  const size_t number_ = next_number();
  /// Held to add a row, and to read those of other threads.
  mutable std::mutex mutex_;
  std::list<Rows> threads_;
};

}  // namespace semel::telemetry
