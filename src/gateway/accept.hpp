#pragma once

#include "gateway/buffered_body.hpp"
#include "gateway/identify.hpp"

namespace semel::gateway {

/// Stores a new operation together with its job, or finds what its key has already. Nothing if the request has been
/// refused.
net::Task<std::optional<guard::Admission>> admit_job(Visit& visit, const Identified& identified,
                                                     const BufferedBody& body);

/// The same 202 for the first request and for each retry.
void answer_accepted(Visit& visit, const core::OperationId& id);

}  // namespace semel::gateway
