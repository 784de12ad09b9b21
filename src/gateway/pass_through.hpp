#pragma once

#include "gateway/visit.hpp"

namespace semel::gateway {

/// Forwards a request that is not guarded, streaming both ways. `body_so_far` is what has been read of its body.
/// Once anything is sent, `ending` is set to what would have become of its key.
net::Task<> pass_through(Visit& visit, std::string_view body_so_far = {}, core::Ending* ending = nullptr);

}  // namespace semel::gateway
