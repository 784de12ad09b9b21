#pragma once

#include <httplib.h>

#include "hold.hpp"
#include "ledger.hpp"

namespace payments {

// The ledger and the hold must outlive the server.
void add_routes(httplib::Server& server, Ledger& ledger, Hold& hold);

}  // namespace payments
