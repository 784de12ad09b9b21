#pragma once

#include "jobs/caller.hpp"
#include "jobs/office.hpp"
#include "jobs/row_memory.hpp"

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

  /// Once `stopping` is set, it ends after its present call, and leaves the job to others.
  Run(const Office& office, const Office::Desk& desk, Caller& caller, RowMemory& memory, const bool& stopping,
      const store::RowId& id)
      : office_(office), desk_(desk), caller_(caller), stopping_(stopping), memory_(memory), id_(id) {}

  /// Stores that this worker has the job, and is about to make its next call.
  net::Task<Taking> take();

  /// Call after `take`.
  net::Task<> carry_on();

 private:
  /// These two are false if the job has become someone else's.
  net::Task<bool> hold();
  net::Task<bool> store(Duration due_in);
  net::Task<> keep_lease();
  void report() const;

  const Office& office_;
  const Office::Desk& desk_;
  Caller& caller_;
  const bool& stopping_;
  RowMemory::Share memory_;
  store::RowId id_;
  guard::Entry entry_;
  std::shared_ptr<const Terms> terms_;
  core::Job job_;
  guard::Holder holder_{};
  net::Deadline lease_ends_;
};

}  // namespace semel::jobs
