#include "library/policy.hpp"

#include <stdexcept>

#include <fmt/core.h>

#include "base/text.hpp"
#include "core/policy_syntax.hpp"

namespace semel::library {
namespace {

static_assert(Policy::kForever == kForever);

void check_limits(const Policy& policy) {
  require_duration(policy.ttl, "ttl", 1ms);
  require_duration(policy.doubt_ttl, "doubt_ttl", 1ms);
  require_duration(policy.wait, "wait", 0ms);
  require_duration(policy.lease, "lease", core::kShortestLease);
  require(policy.mismatch_status / 100 == 4, "mismatch_status", "a status from 400 to 499");
  require(policy.max_request <= core::kLargestRequest, "max_request", "at most 1 GiB");
  require(policy.max_response <= core::kLargestResponse, "max_response", "at most 256 MiB");
  if (!policy.max_doubts) return;
  require(policy.max_doubts->count > 0 && policy.max_doubts->count <= core::kMostDoubtsCounted, "max_doubts",
          "a count from 1 to 100000");
  require_duration(policy.max_doubts->per, "max_doubts", 1ms);
}

void check_names(const Policy& policy) {
  const auto is_method = [](std::string_view method) { return is_token(method) && method != "*"; };
  require(std::ranges::all_of(policy.methods, is_method), "methods", R"(methods, such as {"POST", "PUT"})");
  require(std::ranges::all_of(policy.credentials, is_token), "credentials", R"(headers' names, such as {"X-Org"})");
  require(std::ranges::all_of(policy.ignore, core::is_json_pointer), "ignore",
          R"(JSON pointers, such as {"/sent_at"})");
}

std::vector<core::Source> key_sources(const Policy& policy) {
  std::vector<core::Source> sources;
  for (const std::string& text : policy.key) {
    if (const std::optional<core::Source> source = core::parse_key_source(text)) sources.push_back(*source);
  }
  require(!sources.empty() && sources.size() == policy.key.size(), "key", R"("header:NAME" or "json:/pointer")");
  return sources;
}

std::vector<core::Source> caller_sources(const Policy& policy) {
  std::vector<core::Source> sources;
  for (const std::string& text : policy.caller) {
    const std::optional<core::Source> source = core::parse_caller_source(text);
    if (source && source->kind != core::Source::Kind::jwt) sources.push_back(*source);
  }
  require(sources.size() == policy.caller.size(), "caller",
          R"("header:NAME" or "cookie:NAME". For a token, verify it first and set a header to its subject)");
  return sources;
}

std::map<int, core::Outcome> outcome_rules(const Policy& policy) {
  std::map<int, core::Outcome> rules;
  for (const auto& [statuses, outcome] : policy.outcomes) {
    const std::optional<int> rule = core::parse_status_rule(statuses);
    require(rule.has_value(), "outcomes", R"(statuses from "200" to "599", or classes from "2xx" to "5xx")");
    rules[rule.value_or(0)] = static_cast<core::Outcome>(outcome);
  }
  return rules;
}

}  // namespace

void require(bool holds, std::string_view setting, std::string_view expected) {
  if (!holds) throw std::invalid_argument(fmt::format("semel: {}: expected {}", setting, expected));
}

void require_duration(Duration duration, std::string_view setting, Duration least) {
  require(duration >= least && duration <= kForever, setting, fmt::format("{} ms to 100 years", least.count()));
}

core::Policy checked(const Policy& policy) {
  check_limits(policy);
  check_names(policy);
  core::Policy result{
      .route = policy.route,
      .methods = policy.methods,
      .key = key_sources(policy),
      .require_key = policy.require_key,
      .key_format = static_cast<core::KeyFormat>(policy.key_format),
      .caller = caller_sources(policy),
      .credentials = policy.credentials,
      .fingerprint = static_cast<core::FingerprintMode>(policy.fingerprint),
      .ignore = policy.ignore,
      .mismatch_status = policy.mismatch_status,
      .ttl = policy.ttl,
      .doubt_ttl = policy.doubt_ttl,
      .wait = policy.wait,
      .lease = policy.lease,
      .outcomes = outcome_rules(policy),
      .on_doubt = static_cast<core::OnDoubt>(policy.on_doubt),
      .max_doubts = {},
      .on_store_down = static_cast<core::OnStoreDown>(policy.on_store_down),
      .keep_response = policy.keep_response,
      .replay_cookies = policy.replay_cookies,
      .max_request = policy.max_request,
      .max_response = policy.max_response,
  };
  if (policy.max_doubts) result.max_doubts = {policy.max_doubts->count, policy.max_doubts->per};
  return result;
}

}  // namespace semel::library
