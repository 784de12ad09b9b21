#pragma once

#include <optional>

#include "net/address.hpp"

namespace semel::http {

struct Url {
  net::HostPort server;
  bool tls = false;
  /// The path and query, escaped.
  std::string target = "/";

  /// For `Host`. Some servers do not know their own name when it comes with the default port.
  [[nodiscard]] std::string authority() const;
  [[nodiscard]] std::string text() const { return (tls ? "https://" : "http://") + authority() + target; }
  /// For messages. It leaves out the query, which may hold a secret.
  [[nodiscard]] std::string name() const;
  bool operator==(const Url&) const = default;
};

/// Nothing unless it is `http` or `https`, with a host and no user. A fragment is dropped.
std::optional<Url> parse_url(std::string_view text);

/// The same for a reference, as `Location` has it.
std::optional<Url> resolve_url(const Url& base, std::string_view reference);

}  // namespace semel::http
