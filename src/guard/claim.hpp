#pragma once

#include "guard/guard.hpp"

namespace semel::guard {

/// The right to run an operation once. It renews its lease until it is settled. Dropping it unsettled is like a
/// crash: the lease lapses, and the operation is in doubt.
class Claim : Pinned {
 public:
  Claim(Guard& guard, store::Store& store, const core::Policy& policy, const core::Operation& operation, Brake* brake);

  /// Call before `take`, with a record that leaves the key free. The claim is to replace it, and go on with its
  /// history.
  void follow(const Entry& earlier);
  /// Call before `take`. The claim is then stored with the job, which is due at once, and is not to be settled.
  void leave_to_workers(std::string_view job);
  void make_probe() { is_probe_ = true; }

  /// Writes the claim. If the store leaves that open, the key is freed later.
  net::Task<store::Reply> take(net::Deadline deadline);

  [[nodiscard]] const core::Attempt& attempt() const { return record_.attempt; }
  [[nodiscard]] bool follows_earlier() const { return !notes_.empty(); }

  /// Check this right before running: after a long pause, the key may be someone else's.
  [[nodiscard]] bool lease_holds() const { return net::Clock::now() < lease_ends_; }
  [[nodiscard]] net::Deadline lease_ends() const { return lease_ends_; }

  /// Stores how the attempt ended. If the store does not take it in time, this returns and the guard keeps trying.
  /// The response is copied before the first wait.
  net::Task<> settle(const core::Ending& ending);

 private:
  net::Task<> renew();

  Guard& guard_;
  const core::Policy& policy_;
  const core::Operation& operation_;
  Brake* brake_;
  bool is_probe_ = false;
  std::optional<store::Revision> replaces_;
  std::string notes_;
  core::Record record_;
  Holder holder_;
  net::Deadline lease_ends_;
  net::Task<> renewing_;
};

}  // namespace semel::guard
