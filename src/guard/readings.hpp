// How a guard reads what a store says, for those who reach one by other means.
#pragma once

#include "guard/guard.hpp"

namespace semel::guard {

/// For the reply to a `get`.
Handled handled_by(const store::RowId& id, store::Reply reply);

core::Event::Kind event_kind(const Admission& admission);

}  // namespace semel::guard
