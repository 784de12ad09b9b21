#pragma once

#include <map>

#include "jobs/office.hpp"
#include "jobs/reconciler.hpp"

namespace semel::jobs {

/// The doubts and unfinished jobs of all processes that share the stores.
struct Census {
  struct Group {
    size_t count = 0;
    /// Of the oldest, when it was counted.
    Duration age{};

    void add(Duration its_age) {
      ++count;
      age = std::max(age, its_age);
    }
  };

  struct Route {
    Group doubts;
    std::map<core::Job::Status, Group> jobs;
  };

  std::map<std::string, Route> routes;
  /// Unset until a count has succeeded.
  std::optional<net::Deadline> taken_at;
};

/// Goes through the unfinished records, to count them and to have the doubts reconciled. However many there are,
/// reading them takes a small share of the time.
class Sweeper : Pinned {
 public:
  explicit Sweeper(Office& office) : office_(office) {}

  /// Counts anew if that is cheap, and otherwise gives the last count.
  net::Task<Census> census();

  void stop_asking() { reconciling_ = {}; }
  net::Task<bool> await_answers(net::Deadline deadline) { return reconciler_.drain(deadline); }

 private:
  net::Task<> count();
  net::Task<> keep_reconciling();
  /// Returns how long the reading took.
  net::Task<Duration> reconcile(guard::Clerk& clerk);

  Office& office_;
  Reconciler reconciler_;
  Census census_;
  net::Deadline next_count_;
  net::Event counted_;
  net::Task<> counting_;
  net::Task<> reconciling_ = keep_reconciling();
};

}  // namespace semel::jobs
