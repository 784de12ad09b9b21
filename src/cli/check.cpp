#include <fmt/core.h>

#include "cli/commands.hpp"
#include "config/stores.hpp"

namespace semel::cli {

int check(const config::Sources& sources) {
  const config::Settings settings = config::load(sources);
  for (const std::string& warning : settings.warnings) fmt::print(stderr, "warning: {}\n", warning);
  const gateway::Rules& rules = settings.rules;
  fmt::print("{} is valid: {} {}, listening on {}, forwarding to {}, storing in {}\n", sources.file,
             rules.routes.size(), rules.routes.size() == 1 ? "route" : "routes", settings.listen.text(),
             settings.has_upstream() ? rules.defaults.upstream.url() : "what --upstream will name",
             config::store_name(rules.defaults.store));
  return 0;
}

}  // namespace semel::cli
