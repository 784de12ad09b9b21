#pragma once

#include <cstddef>

namespace semel::core {

inline constexpr size_t kMaxJsonDepth = 512;

}  // namespace semel::core
