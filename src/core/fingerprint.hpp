#pragma once

#include <optional>

#include "base/header.hpp"
#include "core/operation.hpp"
#include "core/policy.hpp"

namespace semel::core {

struct Payload {
  std::string_view query;
  Headers headers;
  std::string_view body;
};

/// What a retry must not change. It is salted with `id`, since a query or a body may hold a secret that is easy to
/// guess. Nothing if the body is JSON nested too deeply.
std::optional<Digest> fingerprint(const Policy& policy, const OperationId& id, const Payload& payload);

bool is_json(Headers headers);

}  // namespace semel::core
