#pragma once

#include <span>

namespace semel::store::postgres {

/// The first makes version 1 of the schema. One that has been released never changes: add another.
std::span<const char* const> migrations();

}  // namespace semel::store::postgres
