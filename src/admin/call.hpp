#pragma once

#include <map>

#include <boost/json/value.hpp>

#include "admin/answer.hpp"
#include "http/exchange.hpp"

namespace semel::admin {

/// Room for a response of the default `max_response`, however it is escaped.
inline constexpr size_t kMaxBodyBytes = 32 * kMiB;

using Query = std::map<std::string, std::string, std::less<>>;

/// A request that has the token, as an endpoint sees it.
struct Call {
  /// What stood for `{id}` in the path.
  std::string_view id;
  /// Decoded, and without the parameters that are empty.
  Query query;
  /// Of a POST.
  boost::json::object body;
};

/// Fills in the query and the body, or gives the answer that says why not.
net::Task<std::optional<Answer>> read_call(http::Exchange& exchange, Call& call);

}  // namespace semel::admin
