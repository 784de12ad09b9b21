#pragma once

#include "store/postgres/connection.hpp"
#include "store/store.hpp"

namespace semel::store::postgres {

/// The row that a page ended with, as parameters. A cursor is the two in hex.
struct Position {
  std::string created_at;
  std::string id;
};

std::optional<Position> read_cursor(std::string_view cursor);

net::Task<Page> list_page(Connection& connection, std::string_view space, const Selection& selection,
                          const Position& after, Duration patience);

net::Task<Work> find_work(Connection& connection, std::string_view space, size_t most, Duration patience);

}  // namespace semel::store::postgres
