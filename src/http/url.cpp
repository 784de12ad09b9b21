#include "http/url.hpp"

#include <boost/url/parse.hpp>
#include <boost/url/url.hpp>

#include "base/text.hpp"

namespace semel::http {

std::string Url::authority() const {
  const std::string text = server.text();
  return server.port == (tls ? 443 : 80) ? text.substr(0, text.rfind(':')) : text;
}

std::string Url::name() const { return std::string(before(text(), '?')); }

std::optional<Url> parse_url(std::string_view text) {
  const auto url = boost::urls::parse_uri(text);
  // An escape in the host could stand for a delimiter, and the URL would mean another when it is written and read
  // again.
  if (!url || url->has_userinfo() || url->encoded_host().find('%') != std::string_view::npos) return std::nullopt;
  const bool tls = iequals(url->scheme(), "https");
  const std::string host = lower(url->host_address());
  // Boost.URL's own number wraps around.
  const uint16_t usual_port = tls ? 443 : 80;
  const uint16_t port = url->has_port() ? parse_number<uint16_t>(url->port()).value_or(0) : usual_port;
  if (!(tls || iequals(url->scheme(), "http")) || host.empty() || port == 0) return std::nullopt;
  return Url{{host, port}, tls, (url->encoded_path().empty() ? "/" : "") + std::string(url->encoded_target())};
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
