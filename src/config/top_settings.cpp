#include "config/top_settings.hpp"

#include <array>

#include "config/addresses.hpp"
#include "config/job_settings.hpp"
#include "config/stores.hpp"

namespace semel::config {
namespace {

void read_trusted_proxies(Draft& draft, const Value& value) {
  for (const Value& item : value.list()) {
    const std::optional<net::Subnet> subnet = net::Subnet::parse(item.text());
    if (!subnet) item.expected(R"(an IP address or a range, such as "10.0.0.0/8")");
    draft.settings.rules.trusted_proxies.push_back(*subnet);
  }
}

void read_audit(Draft& draft, const Value& value) {
  const std::string text = value.text();
  if (text == "-") {
    draft.settings.audit = text;
  } else if (store_kind(text) == StoreKind::postgres) {
    draft.settings.audit = read_store(value);
  } else if (text.empty() || text.find("://") != std::string::npos) {
    value.fail(R"(expected a file, "-" for standard output, or a postgres:// URL)");
  } else {
    draft.settings.audit = value.path();
  }
}

void read_namespace(Draft& draft, const Value& value) {
  if (value.text().empty()) value.expected("a name");
  draft.settings.rules.space = value.text();
}

template <class Make>
net::TlsContext tls_or_fail(const Value& value, const Make& make) {
  try {
    return make();
  } catch (const std::runtime_error& error) {
    value.fail(error.what());
  }
}

using V = const Value&;
using telemetry::Level;
using telemetry::LogFormat;

constexpr auto kTopSettings = std::to_array<Setting<Draft>>({
    {"upstream", [](Draft& d, V v) { d.settings.rules.defaults.upstream = read_upstream(v); }},
    {"listen", [](Draft& d, V v) { d.settings.listen = read_listener(v); }},
    {"admin", [](Draft& d, V v) { d.settings.admin = read_listener(v); }},
    {"store", [](Draft& d, V v) { d.settings.rules.defaults.store = read_store(v); }},
    {"threads", [](Draft& d, V v) { d.settings.threads = static_cast<unsigned>(v.integer(1, 256)); }},
    {"namespace", read_namespace},
    {"store_timeout", [](Draft& d, V v) { d.settings.store_timeout = v.duration(1ms); }},
    {"drain_delay", [](Draft& d, V v) { d.settings.drain_delay = v.duration(0s); }},
    {"drain_timeout", [](Draft& d, V v) { d.settings.drain_timeout = v.duration(0s); }},
    {"trusted_proxies", read_trusted_proxies},
    {"audit", read_audit},
    {"tls.cert", [](Draft& d, V v) { d.certificate = v; }},
    {"tls.key", [](Draft& d, V v) { d.key = v; }},
    {"tls.upstream_ca", [](Draft& d, V v) { d.upstream_authorities = v; }},
    {"cors.origins", [](Draft& d, V v) { d.cors_origins = v; }},
    {"cors.credentials", [](Draft& d, V v) { d.cors_credentials = v; }},
    {"jwt.jwks", [](Draft& d, V v) { d.jwt.jwks = v; }},
    {"jwt.issuer", [](Draft& d, V v) { d.jwt.issuer = v; }},
    {"jwt.audience", [](Draft& d, V v) { d.jwt.audience = v; }},
    {"jwt.refresh", [](Draft& d, V v) { d.jwt.refresh = v; }},
    {"limits.connections", [](Draft& d, V v) { d.settings.limits.connections = v.integer(1, 10'000'000); }},
    {"limits.buffered", [](Draft& d, V v) { d.settings.limits.buffered_bytes = v.size(1024 * kGiB); }},
    {"limits.header_timeout", [](Draft& d, V v) { d.settings.limits.timeouts.header = v.duration(1ms); }},
    {"limits.body_timeout", [](Draft& d, V v) { d.settings.limits.timeouts.body = v.duration(1ms); }},
    {"limits.idle_timeout", [](Draft& d, V v) { d.settings.limits.timeouts.idle = v.duration(1ms); }},
    {"log.format", [](Draft& d, V v) { d.settings.log_format = v.choice<LogFormat>({"text", "json"}); }},
    {"log.level", [](Draft& d, V v) { d.settings.log_level = v.choice<Level>({"debug", "info", "warn", "error"}); }},
    {"jobs.concurrency", [](Draft& d, V v) { d.settings.jobs.concurrency = v.integer(1, 10'000); }},
    {"jobs.backlog", [](Draft& d, V v) { d.settings.jobs.backlog = v.integer(1, 10'000'000); }},
    {"jobs.in_gateway", [](Draft& d, V v) { d.settings.jobs.in_gateway = v.boolean(); }},
    {"queue", read_queue},
    {"saga", read_sagas},
});

}  // namespace

std::span<const Setting<Draft>> top_settings() { return kTopSettings; }

void finish_tls(Draft& draft) {
  if (draft.certificate && !draft.key) draft.certificate->fail("needs tls.key as well");
  if (draft.key && !draft.certificate) draft.key->fail("needs tls.cert as well");
  if (!draft.certificate || !draft.key) return;
  const std::string certificate = draft.certificate->path();
  const std::string key = draft.key->path();
  draft.settings.tls = tls_or_fail(*draft.certificate, [&] { return net::TlsContext::server(certificate, key); });
}

void finish_upstream_tls(Draft& draft) {
  gateway::Rules& rules = draft.settings.rules;
  std::optional<net::TlsContext> tls;
  if (draft.upstream_authorities) {
    const std::string file = draft.upstream_authorities->path();
    tls = tls_or_fail(*draft.upstream_authorities, [&] { return net::TlsContext::client(file); });
  }
  const auto give_to = [&](gateway::Route& route) {
    // Reading the system's authorities takes a while, so it is done only if they are needed.
    if (!tls &&
        (route.upstream.tls || (route.reconcile && route.reconcile->tls) || (route.authorize && route.authorize->tls)))
      tls = net::TlsContext::client("");
    route.tls = tls;
  };
  give_to(rules.defaults);
  std::ranges::for_each(rules.routes, give_to);
}

void finish_cors(Draft& draft) {
  if (draft.cors_credentials && !draft.cors_origins) draft.cors_credentials->fail("needs cors.origins as well");
  if (!draft.cors_origins) return;
  gateway::Cors& cors = draft.settings.rules.cors.emplace();
  for (const Value& origin : draft.cors_origins->list()) cors.origins.push_back(read_origin(origin));
  cors.credentials = draft.cors_credentials && draft.cors_credentials->boolean();
  if (cors.credentials && icontains(cors.origins, "*")) {
    draft.cors_origins->fail(R"("*" with credentials would let every site act as your users. List the origins)");
  }
}

}  // namespace semel::config
