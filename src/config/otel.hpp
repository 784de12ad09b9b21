#pragma once

#include "config/settings.hpp"

namespace semel::config {

/// Reads the `OTEL_*` variables. Nothing if tracing is off. A whole fleet often shares them, so a mistake in one is a
/// warning, and never keeps Semel from starting.
std::optional<telemetry::TraceSettings> read_otel(const Strings& environment, std::vector<std::string>& warnings);

}  // namespace semel::config
