#pragma once

#include <map>
#include <set>
#include <stdexcept>

#include "gateway/rules.hpp"
#include "http/server.hpp"
#include "jobs/sealer.hpp"
#include "telemetry/log.hpp"
#include "telemetry/traces/settings.hpp"

namespace semel::config {

struct Limits {
  size_t connections = 20'000;
  size_t buffered_bytes = 1 * kGiB;
  http::Timeouts timeouts;

  bool operator==(const Limits&) const = default;
};

struct Jobs {
  size_t concurrency = 256;
  size_t backlog = 100'000;
  bool in_gateway = true;
  /// A broker's URL. Empty if the store itself is the queue.
  std::string queue;
  /// From `SEMEL_SECRET`.
  std::vector<jobs::Secret> secrets;

  bool operator==(const Jobs&) const = default;
};

/// docs/settings.md describes each member.
struct Settings {
  net::HostPort listen{"127.0.0.1", 8080};
  net::HostPort admin{"127.0.0.1", 8081};
  /// 0 is one for each core.
  unsigned threads = 0;
  Duration store_timeout = 2s;
  Duration drain_delay = 0s;
  Duration drain_timeout = 25s;
  Limits limits;
  Jobs jobs;
  telemetry::LogFormat log_format = telemetry::LogFormat::text;
  telemetry::Level log_level = telemetry::Level::info;
  /// A file, `-` or a PostgreSQL URL; or empty.
  std::string audit;
  /// From the `OTEL_*` variables.
  std::optional<telemetry::TraceSettings> traces;
  std::optional<net::TlsContext> tls;
  gateway::Rules rules;

  /// What is allowed but is unlikely to be meant.
  std::vector<std::string> warnings;

  /// The address of every store that a route uses.
  [[nodiscard]] std::set<std::string> stores() const {
    std::set<std::string> names{rules.defaults.store};
    for (const gateway::Route& route : rules.routes) names.insert(route.store);
    return names;
  }

  [[nodiscard]] bool has_upstream() const { return !rules.defaults.upstream.server.host.empty(); }
};

using Strings = std::map<std::string, std::string, std::less<>>;

/// Where settings come from. Flags beat the environment, which beats the file.
struct Sources {
  /// By the setting's name, as in `log.level`.
  Strings flags;
  Strings environment;
  /// Empty for none.
  std::string file;
};

/// Says for each mistake where it is, what is wrong and what to write instead.
class Invalid : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// As in `--log-level` for `log.level`.
std::string flag_for(std::string_view setting);

/// Also reads the certificates. Throws `Invalid`.
Settings load(const Sources& sources);

/// Throws `Invalid` unless a running gateway can safely change from one to the other.
void check_reload(const Settings& running, const Settings& next);

}  // namespace semel::config
