#pragma once

#include "store/remote.hpp"

namespace semel::store {

/// Connects in the background. Throws `std::invalid_argument` for a bad URL.
std::unique_ptr<Backend> open_postgres(const std::string& url, RemoteOptions options);

}  // namespace semel::store
