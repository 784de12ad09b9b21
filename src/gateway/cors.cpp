#include "gateway/cors.hpp"

#include <array>

#include "answer/marks.hpp"

namespace semel::gateway {
namespace {

constexpr std::string_view kAllowOrigin = "Access-Control-Allow-Origin";
constexpr std::string_view kAllowHeaders = "Access-Control-Allow-Headers";
constexpr std::string_view kAskedMethod = "Access-Control-Request-Method";

}  // namespace

bool is_preflight(const http::Request& request) {
  return request.method == "OPTIONS" && find_header(request.headers, "Origin") &&
         find_header(request.headers, kAskedMethod);
}

void CorsEditor::decide(const Cors& cors) {
  // What the API exposes admits nobody, and its pages may rely on it.
  const bool any = icontains(cors.origins, "*");
  const bool allowed = origin_ && (any || icontains(cors.origins, *origin_));
  std::erase_if(answer_, [&](const Header& header) {
    return istarts_with(header.name, "Access-Control-") && !(allowed && header.is("Access-Control-Expose-Headers"));
  });
  add_items("Vary", std::array<std::string_view, 1>{"Origin"});
  if (!allowed) return;

  answer_.push_back({kAllowOrigin, any ? "*" : origin_.value_or("")});
  if (cors.credentials) answer_.push_back({"Access-Control-Allow-Credentials", "true"});
  if (!is_preflight(request_)) {
    expose_own_headers();
    return;
  }
  answer_.push_back({"Access-Control-Allow-Methods", find_header(request_.headers, kAskedMethod).value_or("")});
  answer_.push_back({"Access-Control-Max-Age", "600"});
  for (const Header& header : request_.headers) {
    if (header.is(kAskedHeaders)) answer_.push_back({kAllowHeaders, header.value});
  }
  allow_key_headers();
}

void CorsEditor::follow_api(int status) {
  if (!origin_) return;
  const std::optional<std::string_view> allowed = find_header(answer_, kAllowOrigin);
  if (allowed != "*" && allowed != origin_) return;
  if (!is_preflight(request_)) {
    expose_own_headers();
  } else if (status / 100 == 2) {
    allow_key_headers();
  }
}

void CorsEditor::allow_key_headers() {
  std::vector<std::string_view> names;
  for (const core::Source& source : policy_.key) {
    if (source.kind == core::Source::Kind::header) names.emplace_back(source.name);
  }
  add_items(kAllowHeaders, names);
}

void CorsEditor::expose_own_headers() {
  constexpr auto kOwn = std::to_array<std::string_view>(
      {core::kKeyHeader, answer::kReplayedHeader, answer::kCacheStatusHeader, "Retry-After", "Location"});
  add_items("Access-Control-Expose-Headers", kOwn);
}

/// Leaves one line, as some clients read only the first.
void CorsEditor::add_items(std::string_view name, std::span<const std::string_view> items) {
  std::string& list = owned_.emplace_front();
  const auto add = [&](std::string_view item) { list.append(list.empty() ? "" : ", ").append(item); };
  for_each_item(answer_, name, add);
  for (const std::string_view item : items) {
    if (!has_item(answer_, name, item)) add(item);
  }
  std::erase_if(answer_, [&](const Header& header) { return header.is(name); });
  if (!list.empty()) answer_.push_back({name, list});
}

}  // namespace semel::gateway
