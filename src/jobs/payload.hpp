// What a job keeps of its request, before that is sealed.
#pragma once

#include <optional>
#include <string>

#include "base/header.hpp"

namespace semel::jobs {

/// For plain `async`: the request as the API is to get it.
struct StoredRequest {
  std::string_view target;
  /// As `pack_header` wrote them.
  std::string_view headers;
  std::string_view body;
};

/// For a saga.
struct SagaInput {
  /// These two are JSON.
  std::string_view caller;
  std::string_view input;
  std::string_view trace_state{};
};

std::string pack(const StoredRequest& request);
std::string pack(const SagaInput& input);
StoredRequest unpack_request(std::string_view packed);
SagaInput unpack_input(std::string_view packed);

/// A body as one JSON value: JSON as it was written, other text as a string, and none as null. Nothing if it is not
/// UTF-8.
std::optional<std::string> as_json(std::string_view body);

}  // namespace semel::jobs
