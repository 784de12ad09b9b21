#include "library/keeper.hpp"

namespace semel::library {
namespace {

class LeaseKeeper final : public Keeper {
 public:
  explicit LeaseKeeper(Route& route)
      : route_(route),
        is_direct_(route.engine.kind() == Engine::Kind::memory && route.policy.wait == 0s),
        guard_(is_direct_ ? route.engine.direct_guard() : route.engine.guard()) {}

  [[nodiscard]] Pace pace(bool has_key) const override {
    return has_key && !is_direct_ ? Pace::on_loop : Pace::at_once;
  }

  net::Task<guard::Handled> read(store::RowId id) override { return guard_.clerk().read(id); }

  net::Task<guard::Admission> admit(const Watched& operation) override {
    const std::unique_lock lock = lock_if_direct();
    guard::Admission admission = co_await guard_.admit(route_.policy, operation, route_.aids);
    claim_ = std::move(admission.claim);
    if (claim_) {
      // Copies, since the claim itself belongs to the loop that renews it.
      attempt_ = claim_->attempt();
      lease_ends_ = claim_->lease_ends();
    }
    co_return admission;
  }

  Refusal admit_without_key() override { return std::nullopt; }

  [[nodiscard]] std::optional<core::Attempt> attempt() const override { return attempt_; }

  [[nodiscard]] bool still_holds() const override { return net::Clock::now() < lease_ends_; }

  net::Task<Refusal> settle(const core::Ending& ending, bool /*is_said*/) override {
    if (!claim_) co_return std::nullopt;
    const std::unique_lock lock = lock_if_direct();
    co_await claim_->settle(ending);
    claim_.reset();
    co_return std::nullopt;
  }

 private:
  [[nodiscard]] std::unique_lock<std::mutex> lock_if_direct() const {
    return is_direct_ ? std::unique_lock(route_.engine.direct_mutex()) : std::unique_lock<std::mutex>();
  }

  Route& route_;
  bool is_direct_;
  guard::Guard& guard_;
  std::unique_ptr<guard::Claim> claim_;
  std::optional<core::Attempt> attempt_;
  net::Deadline lease_ends_ = net::kNever;
};

}  // namespace

Route::Route(Engine& its_engine, core::Policy its_policy) : engine(its_engine), policy(std::move(its_policy)) {
  if (policy.max_doubts) aids.brake = &brake;
  if (engine.kind() != Engine::Kind::memory) return;
  // No holder can die and leave this store behind, so there is nothing to renew, and no need for a timer.
  policy.lease = kForever;
}

std::unique_ptr<Keeper> keep_by_lease(Route& route) { return std::make_unique<LeaseKeeper>(route); }

}  // namespace semel::library
