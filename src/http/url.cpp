#include "http/url.hpp"

#include <boost/url/parse.hpp>
#include <boost/url/url.hpp>

#include "base/text.hpp"
#include "net/url_parts.hpp"

namespace semel::http {

std::string Url::authority() const {
  const std::string text = server.text();
  return server.port == (tls ? 443 : 80) ? text.substr(0, text.rfind(':')) : text;
}

std::string Url::name() const { return std::string(before(text(), '?')); }

std::optional<Url> parse_url(std::string_view text) {
  const auto url = boost::urls::parse_uri(text);
  if (!url) return std::nullopt;
  const bool tls = iequals(url->scheme(), "https");
  if (!tls && !iequals(url->scheme(), "http")) return std::nullopt;
  const std::optional<net::Authority> server = net::parse_authority(url->encoded_authority());
  if (!server || server->host.empty() || server->port == 0) return std::nullopt;
  return Url{{server->host, server->port.value_or(tls ? 443 : 80)},
             tls,
             (url->encoded_path().empty() ? "/" : "") + std::string(url->encoded_target())};
}

std::optional<Url> resolve_url(const Url& base, std::string_view reference) {
  const std::string base_text = base.text();
  const auto from = boost::urls::parse_uri(base_text);
  const auto relative = boost::urls::parse_uri_reference(reference);
  boost::urls::url resolved;
  if (!from || !relative || !boost::urls::resolve(*from, *relative, resolved)) return std::nullopt;
  return parse_url(resolved.buffer());
}

}  // namespace semel::http
