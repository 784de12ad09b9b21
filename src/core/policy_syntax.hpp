// How the parts of a policy are spelled and bounded, in a settings file and in the library alike.
#pragma once

#include "core/policy.hpp"

namespace semel::core {

inline constexpr Duration kShortestLease = 100ms;
inline constexpr size_t kMostDoubtsCounted = 100'000;
inline constexpr size_t kLargestRequest = 1 * kGiB;
inline constexpr size_t kLargestResponse = 256 * kMiB;

bool is_json_pointer(std::string_view text);

/// `header:NAME` or `json:/pointer`.
std::optional<Source> parse_key_source(std::string_view text);

/// `header:NAME`, `cookie:NAME` or `jwt:CLAIM`.
std::optional<Source> parse_caller_source(std::string_view text);

/// The key of `Policy::outcomes` for a status from `200` to `599`, or a class from `2xx` to `5xx`.
std::optional<int> parse_status_rule(std::string_view text);

}  // namespace semel::core
