#include "store/redis/url.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "net/url_parts.hpp"

namespace semel::store::redis {
namespace {

constexpr uint16_t kRedisPort = 6379;
constexpr uint16_t kSentinelPort = 26379;
constexpr auto kSchemes = std::to_array<std::string_view>(
    {"redis", "rediss", "redis+sentinel", "rediss+sentinel", "redis+cluster", "rediss+cluster"});
constexpr auto kOptions =
    std::to_array<std::string_view>({"ca", "cert", "key", "replicas", "sentinel_user", "sentinel_password"});

using net::require_of_url;
using net::unescape_url;

unsigned read_number(std::string_view text, std::string_view mistake) {
  const std::optional<unsigned> number = parse_number<unsigned>(text);
  require_of_url(number.has_value(), mistake);
  return number.value_or(0);
}

Login take_login(std::string_view& rest) {
  std::string_view password = net::take_login_text(rest);
  // With no colon it is a password, as it is to redis-cli.
  const std::string_view user = password.find(':') == std::string_view::npos ? "" : cut(password, ':');
  return {unescape_url(user), unescape_url(password)};
}

void read_path(Url& url, std::string_view path) {
  if (url.kind == Url::Kind::sentinel) {
    url.master_name = unescape_url(cut(path, '/'));
    require_of_url(!url.master_name.empty(), "name the master, as in redis+sentinel://h1,h2,h3/mymaster");
  }
  if (path.ends_with('/')) path.remove_suffix(1);
  if (!path.empty()) url.database = read_number(path, "the URL's path must be a database's number, such as /0");
  require_of_url(url.kind != Url::Kind::cluster || url.database == 0, "a cluster has only database 0. Remove the path");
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
  const uint16_t usual_port = url.kind == Url::Kind::sentinel ? kSentinelPort : kRedisPort;
  url.hosts = net::read_hosts(cut(place, '/'), usual_port, "redis://10.0.0.5:6379");
  require_of_url(url.hosts.size() == 1 || url.kind != Url::Kind::standalone,
                 "several hosts need redis+sentinel:// or redis+cluster://");
  read_path(url, place);

  net::UrlOptions options = net::read_url_options(text, kOptions);
  if (options.contains("replicas")) url.replicas = read_number(options["replicas"], "replicas must be a number");
  url.sentinel_login = {options["sentinel_user"], options["sentinel_password"]};
  url.tls = net::read_tls_options(options, scheme.starts_with("rediss"), "rediss");
  return url;
}

}  // namespace semel::store::redis
