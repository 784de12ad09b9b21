#include "store/postgres/url.hpp"

#include <memory>
#include <stdexcept>

#include <fmt/format.h>
#include <libpq-fe.h>

#include "base/text.hpp"

namespace semel::store::postgres {
namespace {

constexpr uint16_t kDefaultPort = 5432;
constexpr std::array kSslModes{"disable", "allow", "prefer", "require", "verify-ca", "verify-full"};

[[noreturn]] void refuse(std::string_view problem) {
  throw std::invalid_argument(
      fmt::format("the PostgreSQL URL {}. Write postgres://user:password@host:5432/database?sslmode=verify-full, "
                  "with %40 for @, %2F for /, %3F for ?, %26 for & and %25 for % inside a name or password",
                  problem));
}

/// libpq would take a piece of such a password for a host or a database, and those are shown in logs.
void refuse_unclear_password(std::string_view text) {
  text.remove_prefix(text.find("://") + 3);
  const size_t last_at = text.rfind('@');
  if (last_at != std::string_view::npos && text.find_first_of("@/?") != last_at) {
    refuse("has an @, / or ? that leaves open where the password ends");
  }
}

Keywords read_keywords(const std::string& text) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(PQconninfoParse(text.c_str(), nullptr),
                                                                             PQconninfoFree);
  if (!options || text.find('\0') != std::string::npos) {
    refuse("has a broken escape or address, or a parameter that libpq does not know");
  }
  Keywords keywords;
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) keywords[option->keyword] = option->val;
  }
  return keywords;
}

uint16_t read_port(std::string_view text) {
  if (text.empty()) return kDefaultPort;
  const uint16_t port = parse_number<uint16_t>(text).value_or(0);
  if (port == 0) refuse("has a port that is not from 1 to 65535");
  return port;
}

std::vector<net::HostPort> read_servers(std::string_view hosts, std::string_view ports) {
  const bool one_port = ports.find(',') == std::string_view::npos;
  if (!one_port && std::ranges::count(hosts, ',') != std::ranges::count(ports, ',')) {
    refuse("needs either one port, or one for each host");
  }
  std::vector<net::HostPort> servers;
  do {
    servers.push_back({std::string(cut(hosts, ',')), read_port(one_port ? ports : cut(ports, ','))});
    if (servers.back().host.empty()) refuse("names no host (for a Unix socket, add ?host=/var/run/postgresql)");
  } while (!hosts.empty());
  return servers;
}

}  // namespace

std::string Url::name() const {
  std::vector<std::string> hosts(servers.size());
  std::ranges::transform(servers, hosts.begin(), &net::HostPort::text);
  return fmt::format("postgres://{}{}{}", keywords.contains("user") ? keywords.at("user") + "@" : "",
                     fmt::join(hosts, ","), keywords.contains("dbname") ? "/" + keywords.at("dbname") : "");
}

bool has_scheme(std::string_view text) { return text.starts_with("postgres://") || text.starts_with("postgresql://"); }

Url parse_url(const std::string& text) {
  if (!has_scheme(text)) refuse("does not begin with postgres://");
  refuse_unclear_password(text);
  Keywords keywords = read_keywords(text);
  std::vector<net::HostPort> servers = read_servers(keywords["host"], keywords["port"]);
  keywords.erase("host");
  keywords.erase("port");
  if (keywords.contains("hostaddr") && servers.size() > 1) refuse("can have hostaddr only with a single host");
  if (keywords.contains("sslmode") && std::ranges::count(kSslModes, keywords["sslmode"]) == 0) {
    refuse(fmt::format("has an sslmode that is none of {}", fmt::join(kSslModes, ", ")));
  }
  return {std::move(servers), std::move(keywords)};
}

}  // namespace semel::store::postgres
