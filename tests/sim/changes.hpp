#pragma once

#include "guard/clerk.hpp"

namespace semel::sim {

/// Puts a change of a row in the trace, and counts it if it shows that a rare path was taken.
void describe_change(const store::RowId& id, const std::optional<guard::Entry>& before,
                     const std::optional<guard::Entry>& after);

/// The same for what Semel itself reports.
void describe_event(const core::Event& event);

}  // namespace semel::sim
