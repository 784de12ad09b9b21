#pragma once

#include "library/keeper.hpp"
#include "semel/guard.hpp"

namespace semel::library {

/// What a public `Guard` is. Its tickets share it, and so keep the engine open.
struct Setup {
  std::shared_ptr<Engine> engine;
  std::shared_ptr<Route> route;
  std::function<std::unique_ptr<Keeper>(Route&)> make_keeper = keep_by_lease;

  static const Setup& of(const Guard& guard) { return *guard.setup_; }
  [[nodiscard]] Guard as_guard() const { return Guard(std::make_shared<const Setup>(*this)); }
};

}  // namespace semel::library
