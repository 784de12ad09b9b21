#pragma once

#include <map>
#include <string>
#include <vector>

#include "net/address.hpp"

namespace semel::store::postgres {

/// libpq's connection keywords and their values.
using Keywords = std::map<std::string, std::string>;

struct Url {
  /// In the order given. A host is a name, an IP address, or the directory of a Unix socket.
  std::vector<net::HostPort> servers;
  /// All but the hosts and ports. The password is among them.
  Keywords keywords;

  /// Safe to show.
  [[nodiscard]] std::string name() const;
};

bool has_scheme(std::string_view text);

inline bool is_unix_socket(const net::HostPort& server) { return server.host.starts_with('/'); }

/// Throws `std::invalid_argument`, which quotes no part of `text`: in a bad URL, any part could be the password.
Url parse_url(const std::string& text);

}  // namespace semel::store::postgres
