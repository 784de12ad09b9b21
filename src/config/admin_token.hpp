#pragma once

#include "config/settings.hpp"

namespace semel::config {

/// SEMEL_ADMIN_TOKEN, unless it is unset or empty. Throws `Invalid` for one that is unfit.
std::optional<std::string> admin_token(const Strings& environment);

}  // namespace semel::config
