#pragma once

#include "world.hpp"

namespace semel::sim {

/// Makes up routes, processes and people from the seed, and runs them through a spell of faults until all has settled.
/// Returns the check that failed, and how; or nothing.
std::string simulate(uint64_t seed, Counts& counts, bool tracing);

}  // namespace semel::sim
