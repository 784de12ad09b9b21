#include "cli/office.hpp"

#include "config/stores.hpp"
#include "guard/claim.hpp"

namespace semel::cli {

GatewayOffice::GatewayOffice(gateway::Shared& shared, const gateway::Rules& rules) {
  for (const auto& [address, store] : shared.stores) {
    desks.push_back(
        {config::store_name(address),
         std::make_unique<guard::Guard>(*store, *shared.fallback_store, shared.store_timeout, shared.on_event),
         shared.intake_of(address)});
  }
  tracer = shared.tracer;
  on_call = shared.on_job_call;
  use(rules);
}

void GatewayOffice::use(const gateway::Rules& rules) {
  space = rules.space;
  terms_for = [own = std::make_shared<const gateway::Rules>(rules)](const core::Record& record) {
    return std::shared_ptr<const jobs::Terms>(own, &own->at(own->index_for(record.method, record.path)));
  };
  std::set<std::string> names;
  any_route_reconciles = false;
  for (size_t index = 0; index <= rules.routes.size(); ++index) {
    names.insert(rules.at(index).policy.route);
    any_route_reconciles = any_route_reconciles || rules.at(index).reconcile;
  }
  route_names.assign(names.begin(), names.end());
}

}  // namespace semel::cli
