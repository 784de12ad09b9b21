#pragma once

#include <thread>

#include "net/loop.hpp"
#include "store/postgres/database.hpp"

namespace semel::store::postgres {

/// Deletes expired rows of every namespace, on a thread and a connection of its own.
class Expiry : Pinned {
 public:
  explicit Expiry(Database& database);
  ~Expiry();

 private:
  net::Loop* loop_ = nullptr;
  /// Belongs to that loop.
  net::Event stopped_;
  std::jthread thread_;
};

}  // namespace semel::store::postgres
