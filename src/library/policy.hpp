#pragma once

#include "core/policy.hpp"
#include "semel/policy.hpp"

namespace semel::library {

/// Throws `std::invalid_argument` for what the gateway would refuse in a settings file.
core::Policy checked(const Policy& policy);

/// Throws `std::invalid_argument`, which names the setting, unless it `holds`.
void require(bool holds, std::string_view setting, std::string_view expected);

void require_duration(Duration duration, std::string_view setting, Duration least);

}  // namespace semel::library
