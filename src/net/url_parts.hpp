// The parts of a URL that names servers and how to log in to them. A mistake is thrown as `std::invalid_argument`,
// which never quotes what may be a password.
#pragma once

#include <map>
#include <span>

#include "net/address.hpp"
#include "net/tls.hpp"

namespace semel::net {

using UrlOptions = std::map<std::string, std::string>;

struct Authority {
  /// In lower case, and IPv6 without brackets. It may be empty.
  std::string host;
  std::optional<uint16_t> port;
};

/// Nothing unless it is `host[:port]`, with no user.
std::optional<Authority> parse_authority(std::string_view text);

void require_of_url(bool holds, std::string_view mistake);

std::string unescape_url(std::string_view text);

/// Up to the last @, since generated passwords often have a / or an @ that nobody escapes. It stays escaped.
std::string_view take_login_text(std::string_view& rest);

/// A list with commas. `example` is a URL, for the messages.
std::vector<HostPort> read_hosts(std::string_view list, uint16_t usual_port, std::string_view example);

UrlOptions read_url_options(std::string_view query, std::span<const std::string_view> known);

/// From the options `ca`, `cert` and `key`, which are mistakes unless the URL is `secure`.
std::optional<TlsContext> read_tls_options(UrlOptions& options, bool secure, std::string_view secure_scheme);

}  // namespace semel::net
