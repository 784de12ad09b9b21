// The input is a settings file; or, if it begins with a scheme, the URL of a store or a queue.
#include "config/settings.hpp"

#include <fstream>

#include <fmt/format.h>

#include "config/stores.hpp"
#include "core/policy_syntax.hpp"
#include "jobs/queue_url.hpp"
#include "scratch.hpp"
#include "store/postgres/url.hpp"
#include "store/redis/url.hpp"
#include "targets.hpp"

namespace semel::fuzz {
namespace {

constexpr std::string_view kPassword = "zq7Secret";

/// What all kinds of URL have.
struct Address {
  std::string shown;
  std::vector<net::HostPort> hosts{};
  std::string password{};
};

/// One that is refused has no hosts, and shows its message.
Address read_address(const std::string& url) {
  try {
    if (store::redis::has_scheme(url)) {
      const store::redis::Url redis = store::redis::parse_url(url);
      return {redis.name, redis.hosts, redis.login.password};
    }
    if (store::postgres::has_scheme(url)) {
      store::postgres::Url postgres = store::postgres::parse_url(url);
      return {postgres.name(), postgres.servers, postgres.keywords["password"]};
    }
    const jobs::QueueUrl queue = jobs::parse_queue_url(url);
    return {queue.name, queue.hosts, queue.password};
  } catch (const std::invalid_argument& mistake) {
    return {mistake.what()};
  }
}

void check_url(std::string_view scheme, std::string_view rest) {
  const Address plain = read_address(fmt::format("{}://{}", scheme, rest));
  for (const net::HostPort& each : plain.hosts) require(!each.host.empty() && each.port != 0, "a host can be dialled");
  if (rest.find(kPassword) != std::string_view::npos) return;

  // Users forget to escape a password, so any text may stand on either side of it.
  for (const std::string& login :
       {fmt::format("user:{}@{}", kPassword, rest), fmt::format("user:{}{}@host", kPassword, rest),
        fmt::format("user:{}{}@host", rest, kPassword)}) {
    const Address address = read_address(fmt::format("{}://{}", scheme, login));
    require(address.shown.find(kPassword) == std::string::npos, "no name or message shows a password");
  }

  if (plain.hosts.empty() || rest.find('@') != std::string_view::npos) return;
  const std::string_view password = rest.substr(0, 100);
  std::string escaped;
  for (const char c : password) escaped += fmt::format("%{:02x}", static_cast<unsigned char>(c));
  const Address with_login = read_address(fmt::format("{}://user:{}@{}", scheme, escaped, rest));
  if (password.find('\0') != std::string_view::npos || rest.find('?') != std::string_view::npos) return;
  require(with_login.hosts == plain.hosts && with_login.password == password, "any password can be given, escaped");
}

void check_route(const gateway::Route& route) {
  const core::Policy& policy = route.policy;
  for (const Duration each : {policy.ttl, policy.doubt_ttl, policy.lease, route.timeout, route.max_run}) {
    require(each > 0s && each <= kForever, "a duration is positive, and can be added to a time");
  }
  require(policy.lease >= core::kShortestLease && policy.max_request <= core::kLargestRequest &&
              policy.max_response <= core::kLargestResponse && policy.mismatch_status / 100 == 4 && !policy.key.empty(),
          "a policy is within its bounds");
  require(route.store.starts_with('/') || config::store_kind(route.store) != config::StoreKind::embedded,
          "a store is a URL or an absolute path");
  if (route.authorize) require(http::parse_url(route.authorize->text()).has_value(), "a URL is read again");
  if (!route.plan) return;
  require(config::can_hold_jobs(route.store) && policy.require_key, "jobs have a key and a durable store");
  for (const core::Plan::Step& step : route.plan->steps) {
    require(step.action.empty() || http::parse_url(step.action), "a worker can read the URL that a job stores");
  }
}

void check_mistakes(std::string_view message, const std::string& file, size_t lines) {
  while (!message.empty()) {
    std::string_view mistake = cut(message, '\n');
    require(cut(mistake, ':') == file, "each mistake is one line that names the file");
    const size_t line = parse_number<size_t>(cut(mistake, ':')).value_or(0);
    require(line >= 1 && line <= lines && !mistake.empty(), "each mistake has a line of the file, and a cause");
  }
}

void check_file(std::string_view text) {
  static const Scratch scratch;
  const config::Sources sources{.flags = {},
                                .environment = {{"A", "1"}, {"SEMEL_SECRET", std::string(64, 'a')}},
                                .file = scratch.path() / "semel.toml"};
  const auto load = [&](std::string_view more) {
    std::ofstream(sources.file, std::ios::binary) << text << more;
    return config::load(sources);
  };

  config::Settings settings;
  try {
    settings = load("");
  } catch (const config::Invalid& mistakes) {
    check_mistakes(mistakes.what(), sources.file, static_cast<size_t>(std::ranges::count(text, '\n')) + 1);
    return;
  }
  check_route(settings.rules.defaults);
  std::ranges::for_each(settings.rules.routes, check_route);
  for (size_t at = 0; const gateway::Route& route : settings.rules.routes) {
    require(settings.rules.index_for(core::route_segments(route.policy.route)) <= at++, "a route matches its own path");
  }
  // Either of these throws if a comment changes what the file means.
  config::check_reload(settings, load("\n# A comment.\n"));
}

}  // namespace

void check_settings(std::string_view input) {
  const std::string_view scheme = input.substr(0, input.find("://"));
  if (scheme != input && is_token(scheme)) {
    check_url(scheme, input.substr(scheme.size() + 3));
  } else {
    check_file(input);
  }
}

}  // namespace semel::fuzz
