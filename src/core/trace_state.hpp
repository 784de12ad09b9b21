#pragma once

#include <string>

#include "base/header.hpp"

namespace semel::core {

/// All lines of `tracestate` as one, with the items that fit into the 512 bytes that W3C asks everyone to keep.
std::string joined_tracestate(Headers headers);

}  // namespace semel::core
