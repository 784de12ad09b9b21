#pragma once

#include "gateway/visit.hpp"

namespace semel::gateway {

/// Forwards a request of a guarded method as if it were not, and has the guard say what it would have done.
net::Task<> serve_observed(Visit& visit);

}  // namespace semel::gateway
