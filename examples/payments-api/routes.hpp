#pragma once

#include <httplib.h>

#include "attempts.hpp"
#include "hold.hpp"
#include "ledger.hpp"

namespace payments {

// The other arguments must outlive the server.
void add_routes(httplib::Server& server, Ledger& ledger, Attempts& attempts, Hold& hold);

}  // namespace payments
