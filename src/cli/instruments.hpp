#pragma once

#include "config/settings.hpp"
#include "jobs/sweeper.hpp"
#include "telemetry/audit/audit_file.hpp"
#include "telemetry/audit/audit_trail.hpp"
#include "telemetry/event_log.hpp"
#include "telemetry/metrics/job_metrics.hpp"
#include "telemetry/metrics/route_metrics.hpp"
#include "telemetry/metrics/store_metrics.hpp"
#include "telemetry/traces/otlp_tracer.hpp"

namespace semel::cli {

/// All that a process tells about itself. It must outlive whatever reports to it.
class Instruments : Pinned {
 public:
  /// On the current loop. Throws if the audit trail cannot be used.
  Instruments(const config::Settings& settings, telemetry::Log& log);

  // Any thread may call these.
  void count_request(const core::Policy& policy) { routes_.count_request(policy); }
  void count_job_call(const core::Policy& policy, core::Meaning meaning) { jobs_.count_call(policy, meaning); }
  void record(const core::Event& event);
  void record(const core::Answered& answer);

  /// Null if tracing is off.
  core::Tracer* tracer() { return tracer_.get(); }

  /// Operators' actions are never dropped, so no more may be taken while too many wait to be written.
  [[nodiscard]] bool can_record_operators() const;

  void reopen_audit_file();

  using Stores = std::map<std::string, std::unique_ptr<store::Backend>>;
  Stores measure(Stores stores);

  /// Whoever has figures of its own adds them to the result.
  [[nodiscard]] telemetry::Scrape scrape(std::span<const std::string> routes, const jobs::Census& census) const;

 private:
  void open_audit(const std::string& address, const std::string& space);

  std::chrono::system_clock::time_point started_at_ = std::chrono::system_clock::now();
  telemetry::Log& log_;
  telemetry::EventLog event_log_;
  telemetry::RouteMetrics routes_;
  telemetry::JobMetrics jobs_;
  telemetry::StoreMetrics stores_;
  std::unique_ptr<telemetry::OtlpTracer> tracer_;
  std::unique_ptr<telemetry::AuditFile> audit_file_;
  std::unique_ptr<telemetry::AuditTrail> audit_;
};

}  // namespace semel::cli
