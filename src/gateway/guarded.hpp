#pragma once

#include "gateway/visit.hpp"

namespace semel::gateway {

/// Serves a request whose method is guarded: identifies its operation, and then runs, replays or refuses it.
net::Task<> serve_guarded(Visit& visit);

}  // namespace semel::gateway
