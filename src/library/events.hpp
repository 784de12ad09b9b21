#pragma once

#include "core/event.hpp"
#include "semel/event.hpp"

namespace semel::library {

/// Nothing for the kinds that only a gateway's jobs and reconciler have.
std::optional<Event> public_form(const core::Event& event);

/// An operation that collects its events, so that they can be told later on its own thread. A guard of the library is
/// given no other kind.
struct Watched : core::Operation {
  mutable std::vector<Event> events{};

  /// An `EventSink`.
  static void collect(const core::Event& event);
};

}  // namespace semel::library
