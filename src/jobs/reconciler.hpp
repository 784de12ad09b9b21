#pragma once

#include "guard/clerk.hpp"
#include "jobs/terms.hpp"
#include "net/task_group.hpp"

namespace semel::jobs {

/// Asks APIs about operations in doubt, from one loop. A lease in the record keeps other loops and gateways from
/// asking about the same one meanwhile.
class Reconciler : Pinned {
 public:
  /// Waits a short while for the answer. True if the record may have changed.
  net::Task<bool> ask_for_retry(guard::Clerk& clerk, const Terms& terms, const guard::Entry& entry);

  /// Waits only for its turn.
  net::Task<> ask_in_background(guard::Clerk& clerk, const Terms& terms, const guard::Entry& entry);

  net::Task<bool> drain(net::Deadline deadline) { return questions_.join(deadline); }

 private:
  net::Task<> ask(guard::Clerk& clerk, Terms terms, guard::Entry entry, std::shared_ptr<bool> ended);

  size_t open_questions_ = 0;
  net::Deadline next_turn_;
  net::Event ended_;
  net::TaskGroup questions_;
};

}  // namespace semel::jobs
