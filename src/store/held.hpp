#pragma once

#include <string_view>

namespace semel::store {

/// The cause of a `not_sent` when a service's own transaction has claimed the row and is still open. To a new claim
/// that means "in progress". Every other writer only has to try again, as after any `not_sent`.
inline constexpr std::string_view kHeldByTransaction = "an open transaction holds the key";

}  // namespace semel::store
