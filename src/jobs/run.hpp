#pragma once

#include "jobs/caller.hpp"
#include "jobs/office.hpp"

namespace semel::jobs {

/// One worker's turn at one job: from taking it until it ends, needs attention, or has to wait.
class Run : Pinned {
 public:
  enum class Taking : uint8_t {
    taken,
    /// It is not due, is someone else's, or has gone.
    not_available,
    no_record,
    store_down,
  };

  /// What a worker's runs share.
  struct Room {
    http::Budget& memory;
    /// Is notified when a run has ended, and when the worker begins to stop.
    net::Event& changed;
    /// A run then ends after its present call, and leaves the job to others.
    const bool& stopping;
  };

  static constexpr size_t kMaxBytesOfAllRuns = 128 * kMiB;

  Run(const Office& office, const Office::Desk& desk, Caller& caller, Room room, const store::RowId& id)
      : office_(office), desk_(desk), caller_(caller), room_(room), memory_(room.memory), id_(id) {}

  /// Stores that this worker has the job, and is about to make its next call.
  net::Task<Taking> take();

  /// Call after `take`.
  net::Task<> carry_on();

 private:
  /// Reads the record once there is memory for it.
  net::Task<guard::Handled> read();
  /// These two are false if the job has become someone else's.
  net::Task<bool> hold();
  net::Task<bool> store(Duration due_in);
  net::Task<> keep_lease();
  void report() const;

  const Office& office_;
  const Office::Desk& desk_;
  Caller& caller_;
  Room room_;
  http::Reservation memory_;
  store::RowId id_;
  guard::Entry entry_;
  std::shared_ptr<const Terms> terms_;
  core::Job job_;
  guard::Holder holder_{};
  net::Deadline lease_ends_;
};

}  // namespace semel::jobs
