#pragma once

#include <functional>

#include <CLI/CLI.hpp>

#include "config/settings.hpp"

namespace semel::cli {

/// Adds `semel keys` and `semel console`. If the command line names one, parsing sets `chosen` to run it.
void add_key_commands(CLI::App& app, config::Sources& sources, std::function<int()>& chosen);

}  // namespace semel::cli
