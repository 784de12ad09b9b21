#include "telemetry/metrics/route_metrics.hpp"

#include <set>

#include <fmt/core.h>

namespace semel::telemetry {
namespace {

using Kind = core::Event::Kind;

/// These are there at 0 from the start, as a rate cannot see the step with which a series begins.
constexpr auto kErrorCodes = std::to_array<std::string_view>(
    {"key-missing", "key-invalid", "payload-mismatch", "caller-unknown", "caller-mismatch", "in-progress",
     "outcome-unknown", "response-not-kept", "request-too-large", "request-timeout", "bad-request", "upstream-failed",
     "upstream-unreachable", "store-unavailable", "overloaded", "operation-unknown"});

std::string error_label(std::string_view route, std::string_view code) { return fmt::format("{} {}", code, route); }

/// On an observed route, the decision may come long after the answer.
std::string_view spared_error(const core::Event& event) {
  switch (event.kind) {
    case Kind::in_progress: return "in-progress";
    case Kind::found_in_doubt: return "outcome-unknown";
    case Kind::payload_mismatch: return "payload-mismatch";
    case Kind::caller_mismatch: return "caller-mismatch";
    case Kind::store_refused: return "store-unavailable";
    case Kind::held_back: return "overloaded";
    default: return "";
  }
}

}  // namespace

void RouteMetrics::count_request(const core::Policy& policy) { decisions_.row(policy.route)[requests].add(); }

void RouteMetrics::record(const core::Event& event) {
  decisions_.row(event.policy.route)[column_for(event)].add();
  if (event.policy.observes()) count_error(event.policy.route, spared_error(event));
}

void RouteMetrics::record(const core::Answered& answer) { count_error(answer.route, answer.code); }

void RouteMetrics::count_error(std::string_view route, std::string_view code) {
  if (!code.empty()) errors_.row(error_label(route, code))[0].add();
}

RouteMetrics::Column RouteMetrics::column_for(const core::Event& event) {
  const bool by_person = event.by == core::Actor::person;
  switch (event.kind) {
    case Kind::claimed:
    case Kind::accepted: return misses;
    case Kind::replayed: return hits;
    case Kind::in_progress:
    case Kind::found_in_doubt: return pending;
    case Kind::payload_mismatch: return mismatches;
    case Kind::caller_mismatch: return caller_mismatches;
    case Kind::held_back: return held_back;
    case Kind::released: return releases;
    case Kind::put_in_doubt: return doubts;
    case Kind::replaced: return dropped_results;
    case Kind::storing_later: return late_writes;
    case Kind::guarded_locally: return guarded_locally;
    case Kind::passed_unguarded: return passed_unguarded;
    case Kind::found_done: return by_person ? resolved_done : reconciled_done;
    case Kind::found_not_done: return by_person ? resolved_not_done : reconciled_not_done;
    case Kind::still_in_doubt: return not_reconciled;
    case Kind::forgotten: return forgotten;
    case Kind::job_retried: return jobs_retried;
    case Kind::job_compensated: return jobs_compensated;
    case Kind::job_resolved: return jobs_resolved;
    default: return other;
  }
}

void RouteMetrics::report(std::span<const std::string> routes, Scrape& scrape) const {
  constexpr Scrape::Name kStoreDown{"idempotency_store_down_total", "Requests that on_store_down let go on."};
  constexpr Scrape::Name kReconciled{"idempotency_reconcile_total", "Questions to reconcile, by what came of them."};
  constexpr Scrape::Name kOperated{"idempotency_operator_actions_total",
                                   "Changes that operators made to keys and jobs."};
  struct Series {
    Column column;
    Scrape::Name name;
    std::pair<std::string_view, std::string_view> label{};
  };
  constexpr auto kSeries = std::to_array<Series>({
      {requests, {"idempotency_requests_total", "Requests of a guarded method, with a key or not."}},
      {misses, {"idempotency_miss_total", "Requests that claimed their key."}},
      {hits, {"idempotency_hit_total", "Retries that found a result."}},
      {pending, {"idempotency_pending_total", "Retries that found their key running or in doubt."}},
      {mismatches, {"idempotency_mismatch_total", "Keys that were used again with another payload."}},
      {caller_mismatches, {"idempotency_caller_mismatch_total", "Keys that were used again with other credentials."}},
      {releases, {"idempotency_key_deleted_total", "Keys that their outcome released, so that a retry runs."}},
      {doubts, {"idempotency_doubts_total", "Calls that this process saw end in doubt."}},
      {held_back, {"idempotency_held_back_total", "New keys that max_doubts refused."}},
      {late_writes, {"idempotency_late_writes_total", "Outcomes that the store did not take in time."}},
      {dropped_results, {"idempotency_results_dropped_total", "Outcomes that came after another had the key."}},
      {guarded_locally, kStoreDown, {"action", "local"}},
      {passed_unguarded, kStoreDown, {"action", "pass"}},
      {reconciled_done, kReconciled, {"result", "done"}},
      {reconciled_not_done, kReconciled, {"result", "not_done"}},
      {not_reconciled, kReconciled, {"result", "unsettled"}},
      {resolved_done, kOperated, {"action", "done"}},
      {resolved_not_done, kOperated, {"action", "not_done"}},
      {forgotten, kOperated, {"action", "forget"}},
      {jobs_retried, kOperated, {"action", "job_retry"}},
      {jobs_compensated, kOperated, {"action", "job_compensate"}},
      {jobs_resolved, kOperated, {"action", "job_resolve"}},
  });
  auto totals = decisions_.totals();
  for (const std::string& route : routes) {
    for (const auto& [column, name, label] : kSeries) {
      if (label.first.empty()) {
        scrape.counter(name, {{"route", route}}, totals[route][column]);
      } else {
        scrape.counter(name, {{"route", route}, label}, totals[route][column]);
      }
    }
  }
  report_errors(routes, scrape);
}

void RouteMetrics::report_errors(std::span<const std::string> routes, Scrape& scrape) const {
  auto totals = errors_.totals();
  std::set<std::string_view> codes(kErrorCodes.begin(), kErrorCodes.end());
  for (const auto& [label, count] : totals) codes.insert(before(label, ' '));
  for (const std::string& route : routes) {
    for (const std::string_view code : codes) {
      scrape.counter({"idempotency_errors_total", "Semel's own errors."}, {{"route", route}, {"code", code}},
                     totals[error_label(route, code)][0]);
    }
  }
}

}  // namespace semel::telemetry
