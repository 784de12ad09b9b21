#pragma once

#include "gateway/visit.hpp"

namespace semel::gateway {

/// Forwards a request that is not guarded, streaming both ways. `body_so_far` is what has been read of its body.
net::Task<> pass_through(Visit& visit, std::string_view body_so_far = {});

}  // namespace semel::gateway
