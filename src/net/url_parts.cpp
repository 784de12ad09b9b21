#include "net/url_parts.hpp"

#include <stdexcept>

#include <boost/url/parse.hpp>
#include <boost/url/pct_string_view.hpp>
#include <fmt/format.h>

#include "base/text.hpp"

namespace semel::net {

std::optional<Authority> parse_authority(std::string_view text) {
  const auto parsed = boost::urls::parse_authority(text);
  // An escape could stand for a delimiter, and the URL would mean another when it is written and read again.
  if (!parsed || parsed->has_userinfo() || text.find('%') != std::string_view::npos) return std::nullopt;
  // Boost.URL's own number wraps around.
  const std::optional<uint16_t> port = parse_number<uint16_t>(parsed->port());
  if (parsed->has_port() && !port) return std::nullopt;
  return Authority{lower(parsed->host_address()), port};
}

void require_of_url(bool holds, std::string_view mistake) {
  if (!holds) throw std::invalid_argument(std::string(mistake));
}

std::string unescape_url(std::string_view text) {
  const auto escaped = boost::urls::make_pct_string_view(text);
  require_of_url(escaped.has_value(), "the URL has a % that begins no escape. Write %25 for it");
  return escaped->decode();
}

std::string_view take_login_text(std::string_view& rest) {
  const size_t at = rest.rfind('@');
  if (at == std::string_view::npos) return "";
  const std::string_view login = rest.substr(0, at);
  rest.remove_prefix(at + 1);
  require_of_url(login.find("password=") == std::string_view::npos, "the URL's options have an @. Write %40 for it");
  return login;
}

std::vector<HostPort> read_hosts(std::string_view list, uint16_t usual_port, std::string_view example) {
  const std::string mistake = fmt::format("expected a host, with or without a port, such as {}", example);
  std::vector<HostPort> hosts;
  for_each_item(list, ',', [&](std::string_view text) {
    const Authority server = parse_authority(text).value_or(Authority());
    require_of_url(!server.host.empty() && server.port != 0, mistake);
    hosts.push_back({server.host, server.port.value_or(usual_port)});
  });
  require_of_url(!hosts.empty(), fmt::format("the URL names no host. Write one, as in {}", example));
  return hosts;
}

UrlOptions read_url_options(std::string_view query, std::span<const std::string_view> known) {
  UrlOptions options;
  for_each_item(query, '&', [&](std::string_view value) {
    const std::string name = lower(cut(value, '='));
    require_of_url(icontains(known, name), fmt::format("the URL has an unknown option. There are {} and {}",
                                                       fmt::join(known.first(known.size() - 1), ", "), known.back()));
    require_of_url(options.emplace(name, unescape_url(value)).second,
                   fmt::format("the URL has the option {} twice", name));
  });
  return options;
}

std::optional<TlsContext> read_tls_options(UrlOptions& options, bool secure, std::string_view secure_scheme) {
  require_of_url(secure || (options["ca"] + options["cert"] + options["key"]).empty(),
                 fmt::format("ca, cert and key are for TLS. Begin the URL with {}", secure_scheme));
  if (!secure) return std::nullopt;
  require_of_url(options["cert"].empty() == options["key"].empty(), "the options cert and key go together");
  try {
    TlsContext tls = TlsContext::client(options["ca"]);
    if (!options["cert"].empty()) tls.use_certificate(options["cert"], options["key"]);
    return tls;
  } catch (const std::runtime_error& error) {
    throw std::invalid_argument(error.what());
  }
}

}  // namespace semel::net
