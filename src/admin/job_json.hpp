// A job as operators see it. That is never its request, its steps' responses or a URL's query.
#pragma once

#include <boost/json/object.hpp>

#include "guard/clerk.hpp"

namespace semel::admin {

/// The schema `Job` of openapi.json.
boost::json::object job_json(const guard::Entry& entry, const core::Job& job, std::string_view route,
                             std::string_view store);

/// What `JobDetails` has besides: the steps, the interventions, and why it has stopped.
void add_job_details(const core::Record& record, const core::Job& job, boost::json::object& out);

}  // namespace semel::admin
