#pragma once

#include "store/postgres/database.hpp"

namespace semel::store::postgres {

/// Deletes expired rows of every namespace for as long as it lives, on a connection of its own.
class Expiry : Pinned {
 public:
  explicit Expiry(Database& database);

 private:
  net::Task<> sweeping_;
};

}  // namespace semel::store::postgres
