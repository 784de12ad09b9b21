// The steps that find out which operation a request is.
#pragma once

#include "answer/problem.hpp"
#include "core/key.hpp"
#include "guard/clerk.hpp"

namespace semel::answer {

/// What of a request tells its operation from others, apart from the key.
struct Addressing {
  std::string_view space;
  std::string_view method;
  std::string_view path;
  std::string_view host;
  Headers headers;
};

/// Whether hashing or searching a body would take long enough to hold up an event loop.
bool is_heavy(Headers headers, std::string_view body);

/// For a search that found no key. Nothing if the request may go on without one.
std::optional<Problem> problem_of(const core::KeySearch& search, const core::Policy& policy);

/// All but the fingerprint, which needs the body. With no `caller`, it is bound to the request's credentials.
core::Operation operation_for(const core::Policy& policy, const Addressing& request, const core::Key& key,
                              std::string_view caller);

/// Setting `caller` is the cure for `caller-mismatch`, and must not let the keys from before it run again. So the
/// operation that a request would be without its caller is read first.
struct Earlier {
  /// The request is that operation, and not its caller's own.
  bool stands = false;
  std::optional<Problem> problem{};
};

Earlier judge_earlier(const core::Policy& policy, const guard::Handled& read);

}  // namespace semel::answer
