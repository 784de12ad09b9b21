#pragma once

#include "http/client.hpp"
#include "http/exchange.hpp"

namespace semel::gateway {

/// Passes on the API's 101, then bytes in both directions until both sides have ended, or both are silent for
/// `longest_silence`.
net::Task<> tunnel(http::Exchange& exchange, http::Link& link, Duration longest_silence);

}  // namespace semel::gateway
