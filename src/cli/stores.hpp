#pragma once

#include "config/settings.hpp"
#include "store/store.hpp"

namespace semel::cli {

/// Opens every store, on the current loop, and gives them by address. Throws if one is unfit for use. One that is only
/// out of reach is opened all the same, and is used once it is back.
std::map<std::string, std::unique_ptr<store::Backend>> open_stores(const config::Settings& settings,
                                                                   telemetry::Log& log);

}  // namespace semel::cli
