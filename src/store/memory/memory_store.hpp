#pragma once

#include "store/local.hpp"

namespace semel::store {

struct MemoryOptions {
  /// Past this it refuses new rows. It never evicts.
  size_t max_bytes = 1 * kGiB;
  WallClock clock = net::system_time;
};

/// A store that lasts as long as the process.
std::unique_ptr<Backend> open_memory(MemoryOptions options = {});

}  // namespace semel::store
