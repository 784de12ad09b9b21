#pragma once

#include "config/route_settings.hpp"

namespace semel::config {

struct JwtDraft {
  std::optional<Value> jwks;
  std::optional<Value> issuer;
  std::optional<Value> audience;
  std::optional<Value> refresh;
  /// A `caller` that needs them.
  std::optional<Value> caller;
};

/// Settings while they are being read.
struct Draft {
  Settings settings;
  std::vector<core::Plan> sagas;
  // These mean something only together.
  std::optional<Value> certificate;
  std::optional<Value> key;
  std::optional<Value> upstream_authorities;
  std::optional<Value> cors_origins;
  std::optional<Value> cors_credentials;
  JwtDraft jwt;
};

/// Those that a variable can set too. One in a table has a name like `tls.cert`.
std::span<const Setting<Draft>> top_settings();

void finish_tls(Draft& draft);
void finish_upstream_tls(Draft& draft);
void finish_cors(Draft& draft);
/// Comes after `finish_upstream_tls`, whose authorities it uses.
void finish_jwt(Draft& draft);

}  // namespace semel::config
