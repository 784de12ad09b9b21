#pragma once

#include "gateway/visit.hpp"
#include "guard/claim.hpp"

namespace semel::gateway {

/// Sends a claimed request to the API once, settles the claim with what came of it, and answers the caller.
net::Task<> execute(Visit& visit, guard::Claim& claim, std::string_view body);

}  // namespace semel::gateway
