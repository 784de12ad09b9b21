#pragma once

#include <span>
#include <string>

#include "core/sha256.hpp"

namespace semel::core {

enum class JsonHashed : uint8_t { yes, not_json, too_deep };

/// Adds to `hash` bytes that are the same for two texts exactly when they are the same JSON value, apart from what
/// the `ignore` pointers name. Text that does not parse, or repeats a member, adds nothing.
JsonHashed hash_json(std::string_view json, std::span<const std::string> ignore, Sha256& hash);

}  // namespace semel::core
