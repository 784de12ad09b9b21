#pragma once

#include "store/postgres/connection.hpp"
#include "store/store.hpp"

namespace semel::store::postgres {

/// Pages go by id, and a cursor is the last id in hex. `after` is that id itself, or empty.
net::Task<Page> list_page(Connection& connection, std::string_view space, const Selection& selection,
                          std::string_view after, Duration patience);

net::Task<Work> find_work(Connection& connection, std::string_view space, size_t most, Duration patience);

}  // namespace semel::store::postgres
