#pragma once

#include "answer/problem.hpp"
#include "guard/claim.hpp"
#include "library/engine.hpp"
#include "library/events.hpp"

namespace semel::library {

/// What all of a guard's requests share.
struct Route : Pinned {
  Route(Engine& its_engine, core::Policy its_policy);

  Engine& engine;
  core::Policy policy;
  guard::Brake brake;
  guard::Aids aids;
};

/// Where a step can be taken.
enum class Pace : uint8_t {
  at_once,
  /// On any thread that may be held up.
  blocking,
  /// On the engine's thread. Only such a step ever suspends.
  on_loop,
};

/// Holds one request's key: by a claim with a lease, or by a transaction.
class Keeper : Pinned {
 public:
  using Refusal = std::optional<answer::Problem>;

  virtual ~Keeper() = default;

  [[nodiscard]] virtual Pace pace(bool has_key) const = 0;

  virtual net::Task<guard::Handled> read(store::RowId id) = 0;

  /// The operation must outlive the keeper.
  virtual net::Task<guard::Admission> admit(const Watched& operation) = 0;

  /// Set if that admission is not the last word. A keeper that blocks leaves the waiting to the loop, or duplicates
  /// could take up the threads that their original needs to finish.
  virtual std::optional<net::Deadline> ask_again_at() { return std::nullopt; }

  virtual Refusal admit_without_key() = 0;

  /// Set once a key is held.
  [[nodiscard]] virtual std::optional<core::Attempt> attempt() const = 0;

  /// False if the key may have become someone else's since it was admitted.
  [[nodiscard]] virtual bool still_holds() const = 0;

  /// `is_said` if the handler named the outcome itself. A refusal takes the place of its response.
  virtual net::Task<Refusal> settle(const core::Ending& ending, bool is_said) = 0;
};

std::unique_ptr<Keeper> keep_by_lease(Route& route);

}  // namespace semel::library
