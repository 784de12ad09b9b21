// How a stored value is spread over the table's columns, and put together again.
#pragma once

#include "store/postgres/values.hpp"
#include "store/store.hpp"

namespace semel::store::postgres {

/// It points into the value. Only `record` is set unless the value is a `core::Record`.
struct Columns {
  std::string_view record{};
  std::optional<std::string_view> response{};
  Parameter key{};
  Parameter method{};
  Parameter path{};
  Parameter payload_hash{};
  Parameter status{};
  Parameter http_status{};
};

Columns columns_of(std::string_view value);

/// From `first` on, the columns are revision, updated_at, expires_at, unfinished, record and response.
SharedRow read_row(const Rows& rows, int row, int first);

}  // namespace semel::store::postgres
