#include "telemetry/metrics/job_metrics.hpp"

namespace semel::telemetry {

void JobMetrics::count_call(const core::Policy& policy, core::Meaning meaning) {
  calls_.row(policy.route)[static_cast<size_t>(meaning)].add();
}

void JobMetrics::record(const core::Event& event) {
  // The event of a job's end has its status as the cause.
  if (event.kind != core::Event::Kind::kept || event.cause.empty()) return;
  for (size_t at = 0; at < kEnds.size(); ++at) {
    if (event.cause == core::name_of(kEnds[at])) ends_.row(event.policy.route)[at].add();
  }
}

void JobMetrics::report(std::span<const std::string> routes, Scrape& scrape) const {
  auto calls = calls_.totals();
  auto ends = ends_.totals();
  for (const std::string& route : routes) {
    for (size_t at = 0; at < core::kMeaningNames.size(); ++at) {
      scrape.counter({"idempotency_job_calls_total", "Calls and polls of jobs' steps, by what came of them."},
                     {{"route", route}, {"result", core::kMeaningNames[at]}}, calls[route][at]);
    }
    for (size_t at = 0; at < kEnds.size(); ++at) {
      scrape.counter({"idempotency_jobs_ended_total", "Jobs that this process saw end."},
                     {{"route", route}, {"result", core::name_of(kEnds[at])}}, ends[route][at]);
    }
  }
}

}  // namespace semel::telemetry
