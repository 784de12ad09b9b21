#pragma once

#include "core/decisions.hpp"
#include "core/event.hpp"
#include "guard/holder.hpp"
#include "guard/random.hpp"
#include "net/task_group.hpp"
#include "store/store.hpp"

namespace semel::guard {

class Claim;

/// What is to be done with a request.
struct Admission {
  /// Nothing if the store could not say.
  std::optional<core::Verdict> verdict{};
  /// With `run`. Without it, the policy lets the request run unguarded.
  std::unique_ptr<Claim> claim{};
  /// With the other verdicts: what was found. It points into `row`.
  core::Record found{};
  store::SharedRow row{};
  /// With no verdict.
  std::string_view cause{};
};

/// Takes operations through one store, on one loop.
class Guard : Pinned {
 public:
  /// `fallback` serves policies that say `local` while `store` is down.
  Guard(store::Backend& store, store::Backend& fallback, Duration store_timeout, core::EventSink emit);

  /// Claims the operation, or says why not. The arguments must outlive the claim.
  net::Task<Admission> admit(const core::Policy& policy, const core::Operation& operation);

  net::Task<store::Reply> look_up(const core::OperationId& id) { return store_->get(id, net::after(store_timeout_)); }

  /// Waits for the writes that the store has not yet taken. False if some are left at the deadline.
  net::Task<bool> drain(net::Deadline deadline) { return late_writes_.join(deadline); }

 private:
  friend class Claim;

  net::Task<Admission> try_admit(store::Store& store, const core::Policy& policy, const core::Operation& operation);
  net::Task<Admission> try_with_fallback(const core::Policy& policy, const core::Operation& operation,
                                         core::OnStoreDown on_store_down);
  void write_later(const Holder& holder, std::optional<store::Write> next);
  /// For a claim that was never used, and that the store may have taken, or may take until `deadline`.
  void undo_later(const Holder& holder, net::Deadline deadline);
  net::Task<> keep_writing(Holder holder, std::optional<store::Write> next, net::Deadline not_sure_before);

  std::unique_ptr<store::Store> store_;
  std::unique_ptr<store::Store> fallback_;
  Duration store_timeout_;
  core::EventSink emit_;
  Random random_;
  size_t late_write_count_ = 0;
  net::TaskGroup late_writes_;
};

}  // namespace semel::guard
