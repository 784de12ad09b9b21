#include "config/route_settings.hpp"

#include <array>

#include "config/addresses.hpp"
#include "config/stores.hpp"
#include "core/decisions.hpp"
#include "core/policy_syntax.hpp"

namespace semel::config {
namespace {

using core::Source;
using gateway::Route;

template <class Read>
auto read_each(const Value& value, const Read& read) {
  std::vector<decltype(read(value))> results;
  for (const Value& item : value.list()) results.push_back(read(item));
  return results;
}

std::string read_method(const Value& value) {
  if (!is_token(value.text()) || value.text() == "*") value.expected(R"(a list of methods, such as ["POST", "PUT"])");
  return upper(value.text());
}

std::string read_header_name(const Value& value) {
  if (!is_token(value.text())) value.expected(R"(a header's name, such as "X-Org")");
  return value.text();
}

std::string read_pointer(const Value& value) {
  if (!core::is_json_pointer(value.text())) value.expected(R"(a JSON pointer, such as "/meta/sent_at")");
  return value.text();
}

Source read_key_source(const Value& value) {
  if (const std::optional<Source> source = core::parse_key_source(value.text())) return *source;
  value.expected(R"("header:NAME" or "json:/pointer")");
}

Source read_caller_source(const Value& value) {
  if (const std::optional<Source> source = core::parse_caller_source(value.text())) return *source;
  value.expected(R"("header:NAME", "cookie:NAME" or "jwt:CLAIM")");
}

void read_key(Route& route, const Value& value) {
  route.policy.key = read_each(value, read_key_source);
  if (route.policy.key.empty()) value.fail("needs at least one source. To guard nothing, write methods = []");
}

void read_outcomes(Route& route, const Value& value) {
  std::map<int, core::Outcome> rules;
  for (const Value& rule : value.members()) {
    const std::optional<int> statuses = core::parse_status_rule(rule.name);
    if (!statuses) rule.fail(R"(is not a status from "200" to "599", or a class from "2xx" to "5xx")");
    const std::optional<core::Outcome> outcome = core::parse_outcome(rule.text());
    if (!outcome) rule.expected(R"("keep", "release" or "doubt")");
    rules[*statuses] = *outcome;
  }
  route.policy.outcomes = std::move(rules);
}

void read_authorize(Route& route, const Value& value) {
  route.open_to_all = value.text() == "none";
  route.authorize = route.open_to_all ? std::nullopt : std::optional(read_url(value));
}

/// An empty value takes back what `[defaults]` has set.
bool takes_back(const Value& value) { return value.written.empty() && value.shape == Value::Shape::text; }

void read_reconcile(Route& route, const Value& value) {
  route.reconcile = takes_back(value) ? std::nullopt : std::optional(read_url_or_path(value));
}

void read_reconcile_token(Route& route, const Value& value) {
  route.reconcile_token = value.text();
  if (!std::ranges::all_of(route.reconcile_token, is_printable)) value.fail("must be one line of printable ASCII");
}

void read_max_doubts(Route& route, const Value& value) {
  route.policy.max_doubts.reset();
  if (takes_back(value)) return;
  const std::string text = value.text();
  std::string_view window = text;
  const std::optional<size_t> count = parse_number<size_t>(trim(cut(window, '/')));
  window = trim(window);
  if (!count || count == 0 || count > core::kMostDoubtsCounted || window.empty()) {
    value.expected(R"(a number from 1 to 100000 and a duration, such as "20/10s")");
  }
  Value per = value;
  // As in "5/m".
  per.written = (std::ranges::all_of(window, is_letter) && window.size() <= 2 ? "1" : "") + std::string(window);
  route.policy.max_doubts = {count.value_or(0), per.duration(1ms)};
}

using V = const Value&;

constexpr auto kRouteSettings = std::to_array<Setting<Route>>({
    {"upstream", [](Route& r, V v) { r.upstream = read_upstream(v); }},
    {"store", [](Route& r, V v) { r.store = read_store(v); }},
    {"methods", [](Route& r, V v) { r.policy.methods = read_each(v, read_method); }},
    {"key", read_key},
    {"require_key", [](Route& r, V v) { r.policy.require_key = v.boolean(); }},
    {"key_format", [](Route& r, V v) { r.policy.key_format = v.choice<core::KeyFormat>({"any", "uuid"}); }},
    {"forward_key", [](Route& r, V v) { r.forward_key = v.boolean(); }},
    {"caller", [](Route& r, V v) { r.policy.caller = read_each(v, read_caller_source); }},
    {"credentials", [](Route& r, V v) { r.policy.credentials = read_each(v, read_header_name); }},
    {"ttl", [](Route& r, V v) { r.policy.ttl = v.duration_or_forever(); }},
    {"doubt_ttl", [](Route& r, V v) { r.policy.doubt_ttl = v.duration_or_forever(); }},
    {"fingerprint",
     [](Route& r, V v) { r.policy.fingerprint = v.choice<core::FingerprintMode>({"semantic", "bytes", "none"}); }},
    {"ignore", [](Route& r, V v) { r.policy.ignore = read_each(v, read_pointer); }},
    {"mismatch_status", [](Route& r, V v) { r.policy.mismatch_status = static_cast<int>(v.integer(400, 499)); }},
    {"wait", [](Route& r, V v) { r.policy.wait = v.duration(0s); }},
    {"timeout", [](Route& r, V v) { r.timeout = v.duration(1ms); }},
    {"max_run", [](Route& r, V v) { r.max_run = v.duration(1ms); }},
    {"lease", [](Route& r, V v) { r.policy.lease = v.duration(core::kShortestLease); }},
    {"outcomes", read_outcomes},
    {"on_doubt", [](Route& r, V v) { r.policy.on_doubt = v.choice<core::OnDoubt>({"hold", "retry"}); }},
    {"keep_response", [](Route& r, V v) { r.policy.keep_response = v.boolean(); }},
    {"replay_cookies", [](Route& r, V v) { r.policy.replay_cookies = v.boolean(); }},
    {"on_store_down",
     [](Route& r, V v) { r.policy.on_store_down = v.choice<core::OnStoreDown>({"refuse", "local", "pass"}); }},
    {"max_request", [](Route& r, V v) { r.policy.max_request = v.size(core::kLargestRequest); }},
    {"max_response", [](Route& r, V v) { r.policy.max_response = v.size(core::kLargestResponse); }},
    {"mode", [](Route& r, V v) { r.policy.mode = v.choice<core::Mode>({"sync", "observe", "async"}); }},
    {"reconcile", read_reconcile},
    {"reconcile_token", read_reconcile_token},
    {"max_doubts", read_max_doubts},
    {"saga", [](Route& r, V v) { r.saga = v.text(); }},
    {"authorize", read_authorize},
});

}  // namespace

std::span<const Setting<Route>> route_settings() { return kRouteSettings; }

core::Segments read_path_pattern(const Value& value) {
  const std::string text = value.text();
  if (!text.starts_with('/') || text.find_first_of("?#") != std::string::npos) {
    value.expected(R"(a path with no host or query, such as "/payments/*/refund")");
  }
  core::Segments pattern = core::route_segments(text);
  for (const std::string& segment : pattern) {
    if (segment == "**" && &segment != &pattern.back()) value.expected("** only at the end");
    // As literal text these would match nothing, and the route would silently not apply.
    const bool placeholder = segment.starts_with(':') || segment.starts_with('{') || segment.starts_with('<');
    if (placeholder || (segment.find('*') != std::string::npos && segment != "*" && segment != "**")) {
      value.expected("* in place of one whole segment, or a final ** for the rest");
    }
  }
  return pattern;
}

}  // namespace semel::config
