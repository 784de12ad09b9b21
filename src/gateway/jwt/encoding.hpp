// How tokens and keys are written. Both are read strictly, so that Semel and the API cannot read one in two ways.
#pragma once

#include <optional>
#include <string>

#include <boost/json/object.hpp>

namespace semel::gateway::jwt {

std::optional<std::string> decode_base64url(std::string_view text);

/// Nothing unless `text` is one JSON object that repeats no member, at any depth.
std::optional<boost::json::object> parse_object(std::string_view text);

/// Empty if the member is absent, or is not a string.
std::string_view text_of(const boost::json::object& object, std::string_view name);

/// Whether `value` is the string `wanted`, or a list that has it.
bool is_or_has(const boost::json::value& value, std::string_view wanted);

}  // namespace semel::gateway::jwt
