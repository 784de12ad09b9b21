#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace semel::core {

/// The one spelling of a valid JSON number's exact value: the shortest plain decimal, or, where that would be mostly
/// zeros, digits and a power, as in `12e-40`. It points into `text` or `scratch`. Nothing if the power is absurd.
std::optional<std::string_view> canonical_number(std::string_view text, std::string& scratch);

}  // namespace semel::core
