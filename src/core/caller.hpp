// A replay is served before the API can check who is asking, so the check is made here.
#pragma once

#include <optional>
#include <string>

#include "base/header.hpp"
#include "core/operation.hpp"
#include "core/policy.hpp"

namespace semel::core {

/// What a verified bearer token says.
struct Claims {
  /// An object that repeats no member, as the issuer wrote it.
  std::string json;
  /// Empty if it names none.
  std::string issuer;
};

/// Whether a part of the policy's `caller` is a claim.
bool needs_token(const Policy& policy);

/// Who the policy's `caller` says is asking: empty if it is unset. Nothing if a part is missing, empty, or there
/// twice with different values, of which the API might believe the other.
std::optional<std::string> name_caller(const Policy& policy, Headers headers, const Claims* claims = nullptr);

/// A hash, salted with `id`, of all in a request that might say who is asking.
ShortDigest hash_credentials(const Policy& policy, const OperationId& id, std::string_view host, Headers headers);

}  // namespace semel::core
