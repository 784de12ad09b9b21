// Canonical forms of query strings, form bodies and multipart bodies. They are part of the stored format.
#pragma once

#include "core/sha256.hpp"

namespace semel::core {

/// Hashes `a=1&b=2` so that the order of differently named fields does not count. False, with nothing added, if
/// there are too many fields to sort.
bool hash_fields(std::string_view fields, Sha256& hash);

/// Hashes the parts without their boundary. False, with `hash` spoilt, if the body is not well formed.
bool hash_multipart(std::string_view body, std::string_view boundary, Sha256& hash);

}  // namespace semel::core
