#include <fmt/core.h>

#include "config/settings.hpp"
#include "core/caller.hpp"

namespace semel::config {
namespace {

/// A setting that is read only at the start, and that differs; or nothing.
std::string_view fixed_at_start(const Settings& running, const Settings& next) {
  if (next.listen != running.listen) return "listen";
  if (next.admin != running.admin) return "admin";
  if (next.threads != running.threads) return "threads";
  if (next.stores() != running.stores()) return "store";
  if (next.store_timeout != running.store_timeout) return "store_timeout";
  if (next.limits != running.limits) return "[limits]";
  if (next.jobs != running.jobs) return "queue or [jobs]";
  if (next.audit != running.audit) return "audit";
  if (next.log_format != running.log_format) return "log.format";
  return next.tls.has_value() != running.tls.has_value() ? "whether [tls] is on" : "";
}

/// The setting that would bring in the callers of another issuer; or nothing.
std::string_view changes_issuer(const gateway::Rules& running, const gateway::Rules& next) {
  if (!running.jwt || !next.jwt) return "";
  if (running.jwt->issuer != next.jwt->issuer) return "jwt.issuer";
  return running.jwt->issuer.empty() && !running.jwt->same_place(*next.jwt) ? "jwt.jwks with no jwt.issuer" : "";
}

/// A setting by which keys are found, and that differs for some path; or nothing.
std::string_view finds_keys(const gateway::Rules& running, const gateway::Rules& next) {
  if (next.space != running.space) return "namespace";
  std::vector<core::Segments> paths{running.defaults.pattern};
  for (const gateway::Rules* rules : {&running, &next}) {
    for (const gateway::Route& route : rules->routes) paths.push_back(route.pattern);
  }
  for (const core::Segments& path : paths) {
    const gateway::Route& old = running.route_for(path);
    const gateway::Route& now = next.route_for(path);
    if (old.store != now.store) return "store";
    // Keys from before there was a `caller` are still found.
    if (!old.policy.caller.empty() && old.policy.caller != now.policy.caller) return "caller";
    const std::string_view issuer = changes_issuer(running, next);
    if (core::needs_token(old.policy) && !issuer.empty()) return issuer;
  }
  return "";
}

}  // namespace

void check_reload(const Settings& running, const Settings& next) {
  if (const std::string_view setting = finds_keys(running.rules, next.rules); !setting.empty()) {
    throw Invalid(fmt::format("changing {} takes a restart, after which the keys kept so far can run again", setting));
  }
  if (const std::string_view setting = fixed_at_start(running, next); !setting.empty()) {
    throw Invalid(fmt::format("changing {} takes a restart", setting));
  }
}

}  // namespace semel::config
