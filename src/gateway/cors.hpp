#pragma once

#include <forward_list>

#include "gateway/rules.hpp"
#include "http/message.hpp"

namespace semel::gateway {

inline constexpr std::string_view kAskedHeaders = "Access-Control-Request-Headers";

bool is_preflight(const http::Request& request);

/// Sets the CORS headers of one answer. It owns the text that it adds to them.
class CorsEditor {
 public:
  CorsEditor(const http::Request& request, const core::Policy& policy, std::vector<Header>& answer)
      : request_(request), policy_(policy), answer_(answer), origin_(find_header(request.headers, "Origin")) {}

  /// Replaces whatever the API said, now or in a stored response.
  void decide(const Cors& cors);

  /// Lets the API's decision cover Semel's headers too.
  void follow_api(int status);

 private:
  void allow_key_headers();
  void expose_own_headers();
  void add_items(std::string_view name, std::span<const std::string_view> items);

  const http::Request& request_;
  const core::Policy& policy_;
  std::vector<Header>& answer_;
  std::optional<std::string_view> origin_;
  std::forward_list<std::string> owned_;
};

}  // namespace semel::gateway
