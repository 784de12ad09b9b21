#pragma once

#include <functional>

#include <CLI/CLI.hpp>

#include "config/settings.hpp"

namespace semel::cli {

/// Adds `semel jobs`. If the command line names one of its commands, parsing sets `chosen` to run it.
void add_job_commands(CLI::App& app, config::Sources& sources, std::function<int()>& chosen);

}  // namespace semel::cli
