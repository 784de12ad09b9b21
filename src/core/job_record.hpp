// How a job stands in its operation's record. While the job goes on, the record is `running`, and its lease is the time
// until it next needs a worker. One that needs attention is `in_doubt`.
#pragma once

#include "core/job.hpp"
#include "core/policy.hpp"

namespace semel::core {

/// Whether a worker may take the job: it is due, or it has been published.
bool may_take(const Found& found, const Job& job);

/// The encoded record that holds `job`. For one that has ended, the request and the steps' bodies are gone.
std::string record_with(const Policy& policy, Record record, const Job& job, Duration due_in);

/// The same after an order, which a worker that was thought dead must not write over.
std::string record_after_order(const Policy& policy, Record record, const Job& job, Duration due_in = 0s);

/// How long to wait for a worker before a job is published again. A long queue is not a lost message, so it grows.
Duration republish_after(const Policy& policy, const Job& job);

}  // namespace semel::core
