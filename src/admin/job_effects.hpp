#pragma once

#include "core/job.hpp"

namespace semel::admin {

/// What an order would do to a stuck job, in sentences that the commands and the console ask with.
std::vector<std::string> effects_of(const core::Job& job, core::Job::Intervention::Verb verb, bool not_done);

}  // namespace semel::admin
