#pragma once

#include "core/decisions.hpp"
#include "guard/brake.hpp"
#include "guard/clerk.hpp"
#include "guard/holder.hpp"
#include "net/task_group.hpp"

namespace semel::guard {

class Claim;

/// What is to be done with a request.
struct Admission {
  /// Nothing if the store could not say.
  std::optional<core::Verdict> verdict{};
  /// With `run`. Without it, the policy lets the request run unguarded.
  std::unique_ptr<Claim> claim{};
  /// With the verdicts that come from a record.
  Entry entry{};
  /// With no verdict.
  std::string_view cause{};
  /// With no verdict: the store is well, and has a record that cannot be read.
  bool key_is_taken = false;

  [[nodiscard]] bool met_outage() const { return !verdict && !key_is_taken; }
  [[nodiscard]] const core::Record& record() const { return entry.found.record; }
};

/// What a policy may call for that a guard does not have itself.
struct Aids {
  /// For `max_doubts`.
  Brake* brake = nullptr;
  /// Tries to settle a doubt that a retry has met. True if its record may have changed.
  std::function<net::Task<bool>(const Entry&)> reconcile{};
  /// For `wait`: sleeps until the deadline, or less if the operation is known to have ended.
  std::function<net::Task<>(const store::RowId&, net::Deadline)> pause{};
};

inline const Aids no_aids;

/// Takes operations through one store, on one loop.
class Guard : Pinned {
 public:
  /// `fallback` serves policies that say `local` while `store` is down.
  Guard(store::Backend& store, store::Backend& fallback, Duration store_timeout, core::EventSink emit);

  /// Claims the operation, or says why not. The arguments must outlive the claim.
  net::Task<Admission> admit(const core::Policy& policy, const core::Operation& operation, const Aids& aids = no_aids);

  /// The same for an operation that workers are to carry out. A new one is stored with `job`, in one write.
  net::Task<Admission> accept(const core::Policy& policy, const core::Operation& operation, std::string_view job);

  /// Says why the operation could not be claimed; or `run`, and claims nothing.
  net::Task<Admission> recall(const core::Policy& policy, const core::Operation& operation);

  Clerk& clerk() { return clerk_; }
  store::Store& store() { return *store_; }
  Random& random() { return random_; }

  /// Waits for the writes that the store has not yet taken. False if some are left at the deadline.
  net::Task<bool> drain(net::Deadline deadline) { return late_writes_.join(deadline); }

 private:
  friend class Claim;

  struct Case {
    const core::Policy& policy;
    const core::Operation& operation;
    Brake* brake = nullptr;
    std::string_view job{};
    bool only_look = false;
  };

  /// Spares most replays the making of a claim. Any other verdict of it is to be ignored.
  Admission replay_at_hand(const Case& asked);
  /// For a free key that was only looked at. Nothing if it is to be claimed after all, as a probe.
  static std::optional<Admission> instead_of_claiming(const Case& asked, bool has_room);
  net::Task<Admission> try_admit(store::Store& store, const Case& asked);
  net::Task<Admission> try_with_fallback(const Case& asked, core::OnStoreDown on_store_down);
  void report(const Case& asked, const Admission& admission) const;
  void write_later(const Holder& holder, std::optional<store::Write> next);
  /// For a claim that was never used, and that the store may have taken, or may take until `deadline`.
  void undo_later(const Holder& holder, net::Deadline deadline);
  net::Task<> keep_writing(Holder holder, std::optional<store::Write> next, net::Deadline not_sure_before);

  std::unique_ptr<store::Store> store_;
  std::unique_ptr<store::Store> fallback_;
  Duration store_timeout_;
  core::EventSink emit_;
  Random random_;
  Clerk clerk_{*store_, store_timeout_, emit_, random_};
  size_t late_write_count_ = 0;
  net::TaskGroup late_writes_;
};

}  // namespace semel::guard
