#pragma once

#include "config/top_settings.hpp"

namespace semel::config {

void read_sagas(Draft& draft, const Value& value);
void read_queue(Draft& draft, const Value& value);
void read_secret(Draft& draft, const Value& value);

/// Gives a route its plan, once its settings and the sagas have been read. `place` is where it was written.
void finish_job_route(Draft& draft, gateway::Route& route, const Value& place);

}  // namespace semel::config
