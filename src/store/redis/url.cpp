#include "store/redis/url.hpp"

#include <map>
#include <stdexcept>

#include <boost/url/parse.hpp>
#include <boost/url/pct_string_view.hpp>
#include <fmt/core.h>

#include "base/text.hpp"

namespace semel::store::redis {
namespace {

constexpr uint16_t kRedisPort = 6379;
constexpr uint16_t kSentinelPort = 26379;
constexpr auto kSchemes = std::to_array<std::string_view>(
    {"redis", "rediss", "redis+sentinel", "rediss+sentinel", "redis+cluster", "rediss+cluster"});
constexpr auto kOptions =
    std::to_array<std::string_view>({"ca", "cert", "key", "replicas", "sentinel_user", "sentinel_password"});

using Options = std::map<std::string, std::string>;

void require(bool holds, std::string_view mistake) {
  if (!holds) throw std::invalid_argument(std::string(mistake));
}

std::string unescape(std::string_view text) {
  const auto escaped = boost::urls::make_pct_string_view(text);
  require(escaped.has_value(), "the URL has a % that begins no escape. Write %25 for it");
  return escaped->decode();
}

unsigned read_number(std::string_view text, std::string_view mistake) {
  const std::optional<unsigned> number = parse_number<unsigned>(text);
  require(number.has_value(), mistake);
  return number.value_or(0);
}

/// Up to the last @, since generated passwords often have a / or an @ that nobody escapes.
Login take_login(std::string_view& rest) {
  const size_t at = rest.rfind('@');
  if (at == std::string_view::npos) return {};
  std::string_view password = rest.substr(0, at);
  rest.remove_prefix(at + 1);
  require(password.find("password=") == std::string_view::npos, "the URL's options have an @. Write %40 for it");
  // With no colon it is a password, as it is to redis-cli.
  const std::string_view user = password.find(':') == std::string_view::npos ? "" : cut(password, ':');
  return {unescape(user), unescape(password)};
}

net::HostPort read_host(std::string_view text, uint16_t usual_port) {
  constexpr std::string_view kMistake = "expected a host, with or without a port, such as redis://10.0.0.5:6379";
  const auto parsed = boost::urls::parse_authority(text);
  require(parsed && !parsed->encoded_host().empty(), kMistake);
  const std::optional<uint16_t> port = parsed->has_port() ? parse_number<uint16_t>(parsed->port()) : usual_port;
  require(port > 0 && std::ranges::all_of(parsed->host_address(), is_printable), kMistake);
  return {parsed->host_address(), port.value_or(0)};
}

void read_path(Url& url, std::string_view path) {
  if (url.kind == Url::Kind::sentinel) {
    url.master_name = unescape(cut(path, '/'));
    require(!url.master_name.empty(), "name the master, as in redis+sentinel://h1,h2,h3/mymaster");
  }
  if (path.ends_with('/')) path.remove_suffix(1);
  if (!path.empty()) url.database = read_number(path, "the URL's path must be a database's number, such as /0");
  require(url.kind != Url::Kind::cluster || url.database == 0, "a cluster has only database 0. Remove the path");
}

Options read_options(std::string_view query) {
  Options options;
  for_each_item(query, '&', [&](std::string_view value) {
    const std::string name = lower(cut(value, '='));
    require(icontains(kOptions, name),
            "the URL has an unknown option. There are ca, cert, key, replicas, sentinel_user and sentinel_password");
    require(options.emplace(name, unescape(value)).second, fmt::format("the URL has the option {} twice", name));
  });
  return options;
}

net::TlsContext read_tls(Options& options) {
  require(options["cert"].empty() == options["key"].empty(), "the options cert and key go together");
  try {
    net::TlsContext tls = net::TlsContext::client(options["ca"]);
    if (!options["cert"].empty()) tls.use_certificate(options["cert"], options["key"]);
    return tls;
  } catch (const std::runtime_error& error) {
    throw std::invalid_argument(error.what());
  }
}

}  // namespace

bool has_scheme(std::string_view text) {
  const size_t end = text.find("://");
  return end != std::string_view::npos && icontains(kSchemes, text.substr(0, end));
}

Url parse_url(std::string_view text) {
  Url url;
  const std::string scheme = lower(cut(text, ':'));
  text.remove_prefix(std::string_view("//").size());
  if (scheme.ends_with("+sentinel")) url.kind = Url::Kind::sentinel;
  if (scheme.ends_with("+cluster")) url.kind = Url::Kind::cluster;
  url.login = take_login(text);

  std::string_view place = cut(text, '?');
  url.name = fmt::format("{}://{}", scheme, place);
  for_each_item(cut(place, '/'), ',', [&](std::string_view host) {
    url.hosts.push_back(read_host(host, url.kind == Url::Kind::sentinel ? kSentinelPort : kRedisPort));
  });
  require(!url.hosts.empty(), "the URL names no host. Write one, as in redis://10.0.0.5:6379");
  require(url.hosts.size() == 1 || url.kind != Url::Kind::standalone,
          "several hosts need redis+sentinel:// or redis+cluster://");
  read_path(url, place);

  Options options = read_options(text);
  if (options.contains("replicas")) url.replicas = read_number(options["replicas"], "replicas must be a number");
  url.sentinel_login = {options["sentinel_user"], options["sentinel_password"]};
  if (scheme.starts_with("rediss")) url.tls = read_tls(options);
  require(url.tls || (options["ca"] + options["cert"] + options["key"]).empty(),
          "ca, cert and key are for TLS. Begin the URL with rediss");
  return url;
}

}  // namespace semel::store::redis
