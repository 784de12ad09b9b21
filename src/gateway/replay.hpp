#pragma once

#include "core/record.hpp"
#include "gateway/visit.hpp"

namespace semel::gateway {

/// Answers with the response that `record` keeps.
net::Task<> replay(Visit& visit, const core::Record& record);

}  // namespace semel::gateway
