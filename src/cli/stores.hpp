#pragma once

#include "config/settings.hpp"
#include "store/store.hpp"

namespace semel::cli {

/// Opens the store at `address`, on the current loop. Throws if it is unfit for use. One that is only out of reach is
/// opened all the same, and is used once it is back.
std::unique_ptr<store::Backend> open_store(const std::string& address, const config::Settings& settings,
                                           telemetry::Log& log);

}  // namespace semel::cli
