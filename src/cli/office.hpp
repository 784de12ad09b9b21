#pragma once

#include "config/settings.hpp"
#include "gateway/gateway.hpp"
#include "jobs/office.hpp"

namespace semel::cli {

/// The office on the current loop, by the gateway's stores and routes.
struct GatewayOffice : jobs::Office {
  GatewayOffice(gateway::Shared& shared, const gateway::Rules& rules);

  void use(const gateway::Rules& rules);
};

}  // namespace semel::cli
