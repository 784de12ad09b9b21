#pragma once

#include "store/redis/router.hpp"

namespace semel::store::redis {

/// One page of `Store::list`. Finished rows are found by SCAN, which walks all of a server's keys, and can miss those
/// whose slot moves meanwhile.
net::Task<Page> list_page(Store& store, Router& router, const KeyNames& names, Selection selection, std::string cursor,
                          net::Deadline deadline);

}  // namespace semel::store::redis
