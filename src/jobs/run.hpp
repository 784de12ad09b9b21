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

  Run(const Office& office, const Office::Desk& desk, Caller& caller, const store::RowId& id)
      : office_(office), desk_(desk), caller_(caller), id_(id) {}

  /// Stores that this worker has the job, and is about to make its next call.
  net::Task<Taking> take();

  /// Call after `take`. Once `stopping`, it ends after the present call and leaves the job to others.
  net::Task<> carry_on(const bool& stopping);

  [[nodiscard]] size_t bytes() const { return entry_.row ? entry_.row->value.size() : 0; }

 private:
  /// These two are false if the job has become someone else's.
  net::Task<bool> hold();
  net::Task<bool> store(Duration due_in);
  net::Task<> keep_lease();
  void report() const;

  const Office& office_;
  const Office::Desk& desk_;
  Caller& caller_;
  store::RowId id_;
  guard::Entry entry_;
  std::shared_ptr<const Terms> terms_;
  core::Job job_;
  guard::Holder holder_{};
  net::Deadline lease_ends_;
};

}  // namespace semel::jobs
