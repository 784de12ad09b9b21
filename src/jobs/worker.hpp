#pragma once

#include "jobs/run.hpp"
#include "jobs/strays.hpp"
#include "net/task_group.hpp"

namespace semel::jobs {

/// Takes jobs and runs them, a bounded number at a time, on one loop.
class Worker : Pinned {
 public:
  Worker(const Office& office, size_t concurrency) : office_(office), concurrency_(concurrency) {}

  /// Waits until it has room, and tries to take as many of a store's due jobs as fit. Returns how many it took.
  net::Task<size_t> take_due(const Office::Desk& desk);

  /// Takes the jobs that a broker names, until it is cancelled.
  net::Task<> consume(Consumer& consumer, Strays& strays);

  /// Lets the running calls end and be stored. False if some are left at the deadline.
  net::Task<bool> drain(net::Deadline deadline);

  Caller& caller() { return caller_; }

 private:
  struct Tally {
    size_t open;
    size_t taken;
  };

  net::Task<> await_room();
  net::Task<Run::Taking> take(const Office::Desk& desk, store::RowId id);
  net::Task<> carry_on(std::unique_ptr<Run> run);
  net::Task<> take_delivered(Consumer& consumer, Strays& strays, uint64_t tag, store::RowId id);
  net::Task<Run::Taking> take_from_any_store(store::RowId id);
  net::Task<> count_if_taken(const Office::Desk& desk, store::RowId id, std::shared_ptr<Tally> tally);

  const Office& office_;
  size_t concurrency_;
  size_t busy_ = 0;
  RowMemory memory_;
  bool stopping_ = false;
  /// Other workers have been taking the same jobs.
  bool contended_ = false;
  Caller caller_;
  net::Event changed_;
  net::TaskGroup runs_;
};

}  // namespace semel::jobs
