#pragma once

#include "core/meaning.hpp"
#include "core/trace.hpp"
#include "guard/guard.hpp"
#include "jobs/intake.hpp"
#include "jobs/terms.hpp"

namespace semel::jobs {

/// Every store's records, as one loop that serves no requests sees them: for operators, and for work on doubts and
/// jobs.
struct Office : Pinned {
  struct Desk {
    /// The store's, with no secret in it.
    std::string name;
    std::unique_ptr<guard::Guard> guard;
    /// Null unless the store can hold jobs.
    Intake* intake = nullptr;

    [[nodiscard]] guard::Clerk& clerk() const { return guard->clerk(); }
  };

  /// Never changes once work has begun.
  std::vector<Desk> desks;
  /// The namespace.
  std::string space;
  /// Those of the route that a record's request would take now.
  std::function<std::shared_ptr<const Terms>(const core::Record&)> terms_for;
  /// Of every route, each once.
  std::vector<std::string> route_names;
  bool any_route_reconciles = false;
  /// Null if tracing is off.
  core::Tracer* tracer = nullptr;
  /// For each call of a job, as it ends.
  std::function<void(const core::Policy&, core::Meaning)> on_call;
};

}  // namespace semel::jobs
