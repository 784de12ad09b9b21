#include "config/addresses.hpp"

#include <boost/url/parse.hpp>

#include "net/url_parts.hpp"

namespace semel::config {
namespace {

struct Server : net::Authority {
  std::string scheme;
  bool has_more;
};

/// Nothing unless `text` is `scheme://host[:port]`, with or without more behind it.
std::optional<Server> parse_server(const Value& value, const std::string& text) {
  // Checked first, so that no later message quotes a password.
  if (text.find('@') != std::string::npos) value.fail("a user name or password cannot be given here. Remove it");
  const auto url = boost::urls::parse_uri(text);
  if (!url || !url->has_authority()) return std::nullopt;
  const std::optional<net::Authority> authority = net::parse_authority(url->encoded_authority());
  if (!authority) return std::nullopt;
  const bool has_path = !url->encoded_path().empty() && url->encoded_path() != "/";
  return Server{*authority, lower(url->scheme()), has_path || url->has_query() || url->has_fragment()};
}

}  // namespace

net::HostPort read_listener(const Value& value) {
  const std::optional<Server> server = parse_server(value, "tcp://" + value.text());
  if (!server || !server->port || server->has_more) {
    value.expected("an address and a port, such as 127.0.0.1:8080, [::1]:8080 or, for all addresses, :8080");
  }
  return {server->host.empty() ? "0.0.0.0" : server->host, *server->port};
}

gateway::Upstream read_upstream(const Value& value) {
  const std::optional<Server> server = parse_server(value, value.text());
  const std::optional<http::Url> url = http::parse_url(value.text());
  if (!server || !url) value.expected("an http:// or https:// URL, such as http://127.0.0.1:3000");
  if (server->has_more) value.fail("requests keep their own path and query. End the URL after the host and port");
  return {url->server, url->tls};
}

http::Url read_url(const Value& value) {
  const std::string text = value.text();
  const std::optional<http::Url> url = http::parse_url(text);
  if (!url || text.find('#') != std::string::npos) {
    value.fail(
        "expected an http:// or https:// URL, with spaces and other marks escaped, and no user name, password or "
        "#fragment");
  }
  return url.value_or(http::Url());
}

http::Url read_url_or_path(const Value& value) {
  const std::string text = value.text();
  if (!text.starts_with('/')) return read_url(value);
  if (text.starts_with("//") || !boost::urls::parse_origin_form(text)) {
    value.fail("expected a URL, or a path with one slash in front, spaces and other marks escaped, and no #fragment");
  }
  return {{}, false, text};
}

std::string read_origin(const Value& value) {
  if (value.text() == "*") return "*";
  const std::optional<Server> server = parse_server(value, value.text());
  if (!server || server->host.empty() || server->has_more || server->host.find('*') != std::string::npos) {
    value.expected(R"(an origin such as "https://shop.example", with no path or wildcard; or just "*")");
  }
  // Browsers leave out the default port.
  const std::string host_port = net::HostPort{server->host, server->port.value_or(0)}.text();
  const bool implied = !server->port || server->port == (server->scheme == "https" ? 443 : 80);
  return server->scheme + "://" + (implied ? host_port.substr(0, host_port.rfind(':')) : host_port);
}

}  // namespace semel::config
