// What a job may do when, and how it may end, going by what the services have really done.
#pragma once

#include "ledger.hpp"

namespace semel::sim {

std::string name_of(const Call& call);

/// For a saga's call that is being sent with `body`.
void check_turn(const Call& call, std::string_view body);

/// For a job, once nothing of it is on its way.
void check_end(const Request& request);

}  // namespace semel::sim
