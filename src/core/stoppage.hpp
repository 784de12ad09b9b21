// What is known of a job that needs attention.
#pragma once

#include "core/job.hpp"

namespace semel::core {

/// Whether the stuck call may have been carried out, or may yet be.
bool may_have_run(const Job& job);

/// Tells this stop of the job from any other. The attempt alone cannot: a worker that was thought dead keeps its own
/// when its answer comes late, and can get stuck again at another call.
std::string stoppage_id(const Attempt& attempt, const Job& job);

}  // namespace semel::core
