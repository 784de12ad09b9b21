#include "cli/instruments.hpp"

#include <cmath>

#include <fmt/core.h>

#include "config/stores.hpp"
#include "telemetry/audit/audit_table.hpp"

namespace semel::cli {
namespace {

using Seconds = std::chrono::duration<double>;

void report_census(std::span<const std::string> routes, const jobs::Census& census, telemetry::Scrape& scrape) {
  using Status = core::Job::Status;
  const Seconds since = census.taken_at ? net::Clock::now() - *census.taken_at : Seconds(HUGE_VAL);
  const auto age_of = [&](const jobs::Census::Group& group) {
    return group.count > 0 ? Seconds(group.age + since).count() : 0;
  };
  for (const std::string& route : routes) {
    const auto found = census.routes.find(route);
    auto counted = found != census.routes.end() ? found->second : jobs::Census::Route();
    scrape.gauge({"idempotency_in_doubt", "Operations in doubt, of all gateways that share the store."},
                 {{"route", route}}, static_cast<double>(counted.doubts.count));
    scrape.gauge({"idempotency_in_doubt_oldest_age_seconds", "How long the oldest has been in doubt, or 0."},
                 {{"route", route}}, age_of(counted.doubts));
    for (const Status status : {Status::started, Status::running, Status::compensating, Status::needs_attention}) {
      const std::string_view name = core::name_of(status);
      scrape.gauge({"idempotency_jobs", "Jobs that have not ended, of all processes that share the store."},
                   {{"route", route}, {"status", name}}, static_cast<double>(counted.jobs[status].count));
      scrape.gauge({"idempotency_jobs_oldest_age_seconds", "How long ago the oldest was accepted, or 0."},
                   {{"route", route}, {"status", name}}, age_of(counted.jobs[status]));
    }
  }
  scrape.gauge({"idempotency_in_doubt_count_age_seconds", "How long ago the doubts were counted; +Inf if never."}, {},
               since.count());
}

}  // namespace

Instruments::Instruments(const config::Settings& settings, telemetry::Log& log) : log_(log), event_log_(log) {
  if (!settings.audit.empty()) open_audit(settings.audit, settings.rules.space);
  if (!settings.traces) return;
  tracer_ = std::make_unique<telemetry::OtlpTracer>(*settings.traces, log);
  log.write(telemetry::Level::info, "tracing is on", {{"to", settings.traces->endpoint.name()}});
}

void Instruments::open_audit(const std::string& address, const std::string& space) {
  if (!store::postgres::has_scheme(address)) {
    audit_file_ = std::make_unique<telemetry::AuditFile>(address);
    audit_ = std::make_unique<telemetry::AuditTrail>(space, address, log_, [this] { return audit_file_->courier(); });
    return;
  }
  const store::postgres::Url url = store::postgres::parse_url(address);
  const std::string objection = net::Loop::current().run(telemetry::AuditTable(url).inspect());
  if (!objection.empty()) {
    throw std::runtime_error(fmt::format("cannot keep the audit trail in {}: {}", url.name(), objection));
  }
  audit_ = std::make_unique<telemetry::AuditTrail>(space, url.name(), log_,
                                                   [url] { return std::make_unique<telemetry::AuditTable>(url); });
}

void Instruments::reopen_audit_file() {
  try {
    if (audit_file_) audit_file_->reopen();
  } catch (const std::runtime_error& error) {
    log_.write(telemetry::Level::error, "the audit trail stays in its old file", {{"cause", error.what()}});
  }
}

bool Instruments::can_record_operators() const { return !log_.overfull() && !(audit_ && audit_->spool().overfull()); }

void Instruments::record(const core::Event& event) {
  routes_.record(event);
  jobs_.record(event);
  event_log_.record(event);
  if (audit_) audit_->record(event);
}

void Instruments::record(const core::Answered& answer) {
  routes_.record(answer);
  event_log_.record(answer);
}

Instruments::Stores Instruments::measure(Stores stores) {
  for (auto& [address, store] : stores) store = stores_.measure(config::store_name(address), std::move(store));
  return stores;
}

telemetry::Scrape Instruments::scrape(std::span<const std::string> routes, const jobs::Census& census) const {
  telemetry::Scrape scrape;
  routes_.report(routes, scrape);
  jobs_.report(routes, scrape);
  report_census(routes, census, scrape);
  stores_.report(scrape);
  scrape.gauge({"process_start_time_seconds", "When this process began to count, in Unix time."}, {},
               Seconds(started_at_.time_since_epoch()).count());
  const auto spans = tracer_ ? tracer_->figures() : telemetry::Spool::Figures();
  scrape.counter({"idempotency_spans_sent_total", "Spans that the collector took."}, {}, spans.delivered);
  scrape.counter({"idempotency_spans_dropped_total", "Sampled spans that were lost."}, {}, spans.dropped);
  const auto lines = audit_ ? audit_->spool().figures() : telemetry::Spool::Figures();
  scrape.counter({"idempotency_audit_lines_written_total", "Lines that the audit trail took."}, {}, lines.delivered);
  scrape.counter({"idempotency_audit_lines_dropped_total", "Lines that a full queue lost."}, {}, lines.dropped);
  scrape.gauge({"idempotency_audit_lines_queued", "Lines that wait to be written."}, {},
               static_cast<double>(lines.queued));
  return scrape;
}

}  // namespace semel::cli
