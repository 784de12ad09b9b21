#pragma once

#include "core/caller.hpp"
#include "core/key.hpp"
#include "gateway/buffered_body.hpp"

namespace semel::gateway {

/// Who a route's `caller` says is asking.
struct Named {
  std::string caller{};
  /// If a token says so.
  std::shared_ptr<const core::Claims> claims{};
  std::optional<Problem> problem{};
};

net::Task<Named> name_caller(const Lane& lane, Headers headers);

struct Identified {
  /// Unset for a request that has no key and needs none.
  std::optional<core::Operation> operation;
  /// Answers echo the key from here.
  core::KeySearch search;
  std::shared_ptr<const core::Claims> claims;
};

/// Finds out which operation a request of a guarded method is, or why it is to be refused. It claims nothing, and
/// reads the whole body if there is an operation.
net::Task<std::optional<Problem>> identify(Visit& visit, BufferedBody& body, Identified& identified);

}  // namespace semel::gateway
