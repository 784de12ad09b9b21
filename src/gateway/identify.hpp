#pragma once

#include "core/key.hpp"
#include "gateway/buffered_body.hpp"

namespace semel::gateway {

struct Identified {
  /// Unset for a request that has no key and needs none.
  std::optional<core::Operation> operation;
  /// Answers echo the key from here.
  core::KeySearch search;
};

/// Finds out which operation a request of a guarded method is, or why it is to be refused. It claims nothing, and
/// reads the whole body if there is an operation.
net::Task<std::optional<Problem>> identify(Visit& visit, BufferedBody& body, Identified& identified);

}  // namespace semel::gateway
