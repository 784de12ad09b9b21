#pragma once

#include "config/settings.hpp"
#include "jobs/broker.hpp"

namespace semel::cli {

/// For the calling thread's loop. Null if the store itself is the queue.
std::unique_ptr<jobs::Broker> open_broker(const config::Settings& settings, telemetry::Log& log);

}  // namespace semel::cli
