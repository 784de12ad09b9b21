#pragma once

#include "config/setting.hpp"

namespace semel::config {

/// Those of `[defaults]` and `[[route]]`, apart from `path`.
std::span<const Setting<gateway::Route>> route_settings();

core::Segments read_path_pattern(const Value& value);

}  // namespace semel::config
