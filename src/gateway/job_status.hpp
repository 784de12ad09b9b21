#pragma once

#include "gateway/visit.hpp"

namespace semel::gateway {

/// Answers a request for a job's status page. `lanes` are those of all routes, in the order of the rules.
net::Task<> serve_job_status(Visit& visit, std::span<const Lane> lanes);

}  // namespace semel::gateway
