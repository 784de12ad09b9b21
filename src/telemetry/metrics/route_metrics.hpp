#pragma once

#include "core/event.hpp"
#include "telemetry/metrics/scrape.hpp"
#include "telemetry/metrics/tally.hpp"

namespace semel::telemetry {

/// Counts requests, decisions and errors by route, from any thread.
class RouteMetrics : Pinned {
 public:
  /// For each request of a guarded method, as it arrives.
  void count_request(const core::Policy& policy);
  void record(const core::Event& event);
  void record(const core::Answered& answer);

  /// Only for these routes, and for each of them even if nothing has happened there.
  void report(std::span<const std::string> routes, Scrape& scrape) const;

 private:
  enum Column : uint8_t {
    requests,
    misses,
    hits,
    pending,
    mismatches,
    caller_mismatches,
    releases,
    doubts,
    held_back,
    late_writes,
    dropped_results,
    guarded_locally,
    passed_unguarded,
    reconciled_done,
    reconciled_not_done,
    not_reconciled,
    resolved_done,
    resolved_not_done,
    forgotten,
    jobs_retried,
    jobs_compensated,
    jobs_resolved,
    /// Not reported.
    other,
  };

  static Column column_for(const core::Event& event);
  void count_error(std::string_view route, std::string_view code);
  void report_errors(std::span<const std::string> routes, Scrape& scrape) const;

  Tally<other + 1> decisions_;
  /// By code, a space, and route.
  Tally<1> errors_;
};

}  // namespace semel::telemetry
