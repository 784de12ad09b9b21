#pragma once

#include <filesystem>

#include "store/local.hpp"

namespace semel::store {

struct EmbeddedOptions {
  std::filesystem::path directory;
  /// Is told, from any thread, when the store runs into trouble and when that ends.
  std::function<void(std::string_view)> report = [](std::string_view) {};
  WallClock clock = net::system_time;
  /// The size at which a journal file's rows move on to RocksDB. It bounds memory, and the time to start.
  size_t journal_bytes = 32 * kMiB;
  /// After this long without a write, the journal's rows move on too, so that they can expire.
  Duration tidy_after = 3s;
};

/// Opens or creates the store in a directory. Throws `std::runtime_error`, with the cause and what to do, if it is in
/// use, damaged, or in a newer format.
std::unique_ptr<Backend> open_embedded(EmbeddedOptions options);

}  // namespace semel::store
