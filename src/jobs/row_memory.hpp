#pragma once

#include "guard/clerk.hpp"
#include "http/budget.hpp"

namespace semel::jobs {

/// Bounds the bytes of the rows that a worker or a relay holds at a time, since a job's row has its whole request.
class RowMemory : Pinned {
 public:
  static constexpr size_t kMaxBytes = 128 * kMiB;

  /// The room for one row.
  class Share : semel::Pinned {
   public:
    explicit Share(RowMemory& memory) : memory_(memory), reserved_(memory.budget_) {}
    ~Share() { memory_.changed_.notify(); }

    /// Reads the record once there is room for it. After `close` it is unavailable.
    net::Task<guard::Handled> read(guard::Clerk& clerk, store::RowId id);

   private:
    RowMemory& memory_;
    http::Reservation reserved_;
  };

  RowMemory() = default;

  void close() {
    closed_ = true;
    changed_.notify();
  }

 private:
  /// Small rows are bounded by their number.
  http::Budget budget_{kMaxBytes, 64 * kKiB};
  net::Event changed_;
  bool closed_ = false;
};

}  // namespace semel::jobs
