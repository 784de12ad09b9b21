#pragma once

#include <filesystem>

#include "base/packing.hpp"

namespace semel::store {

/// The random secret of an embedded store that this process has open. It is made, durably, if there is none. Throws
/// `std::runtime_error`.
Bytes<32> own_secret(const std::filesystem::path& directory);

}  // namespace semel::store
