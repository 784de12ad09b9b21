#include "gateway/visit_trace.hpp"

#include "core/trace_state.hpp"
#include "guard/claim.hpp"

namespace semel::gateway {
namespace {

constexpr auto kKnownMethods =
    std::to_array<std::string_view>({"POST", "GET", "PATCH", "PUT", "DELETE", "HEAD", "OPTIONS", "TRACE", "QUERY"});

/// A client must not be able to make up names of spans.
bool is_known_method(std::string_view method) {
  return std::ranges::find(kKnownMethods, method) != kKnownMethods.end();
}

std::string_view method_name(std::string_view method) { return is_known_method(method) ? method : "HTTP"; }
std::string_view method_value(std::string_view method) { return is_known_method(method) ? method : "_OTHER"; }

}  // namespace

VisitTrace::VisitTrace(core::Tracer* tracer, const http::Exchange& exchange, const Route& route)
    : tracer_(tracer), exchange_(exchange), route_(route) {
  if (tracer_ == nullptr) return;
  span_ = tracer_->begin(core::find_traceparent(exchange.request().headers));
  if (recording() && span_.parent) state_ = core::joined_tracestate(exchange.request().headers);
}

std::optional<core::Trace> VisitTrace::place() const {
  return tracer_ != nullptr ? span_.trace : core::find_traceparent(exchange_.request().headers);
}

void VisitTrace::note_key(std::string_view key) {
  if (recording()) key_ = key;
}

void VisitTrace::note_admission(const guard::Admission& admission) {
  if (!recording()) return;
  verdict_ = admission.verdict;
  is_retry_ = admission.entry.row || (admission.claim && admission.claim->follows_earlier());
  original_ = admission.record().trace;
}

void VisitTrace::begin_call() {
  if (tracer_ != nullptr) call_ = tracer_->begin(span_.trace);
}

bool VisitTrace::is_stale(const Header& header) const {
  // A `tracestate` means nothing in a trace other than its own.
  return header.is(core::kTraceParentHeader) || (!span_.parent && header.is(core::kTraceStateHeader));
}

std::string VisitTrace::traceparent() const {
  return core::format_traceparent(call_.parent ? call_.trace : span_.trace);
}

void VisitTrace::end_call(const core::Ending& ending, bool whole) {
  if (!recording()) return;
  if (whole || ending.outcome == core::Outcome::doubt) outcome_ = ending.outcome;
  const std::string_view method = exchange_.request().method;
  const Digits status(static_cast<uint64_t>(ending.status));
  std::string_view error = whole ? "" : "no-whole-answer";
  if (whole && ending.status >= 400) error = status.view();
  const auto attributes = std::to_array<core::Attribute>({
      {"http.request.method", method_value(method)},
      {"server.address", route_.upstream.server.host},
      {"server.port", int64_t{route_.upstream.server.port}},
      {"http.response.status_code", int64_t{ending.status}},
      {"error.type", error},
  });
  tracer_->end(call_, {method_name(method), core::Work::Kind::client, attributes, std::nullopt, state_, !error.empty(),
                       ending.cause});
}

std::string_view VisitTrace::status() const {
  using core::Verdict;
  if (verdict_ == Verdict::run && route_.plan) return "executed";
  if (verdict_ == Verdict::run && outcome_) return outcome_ == core::Outcome::doubt ? "in_doubt" : "executed";
  if (verdict_ == Verdict::replay || verdict_ == Verdict::not_kept) return "cache_hit";
  if (verdict_ == Verdict::in_progress || verdict_ == Verdict::accepted) return "conflict_locked";
  if (verdict_ == Verdict::payload_mismatch) return "payload_mismatch";
  return verdict_ == Verdict::in_doubt ? "in_doubt" : "";
}

void VisitTrace::end(const core::Answered& answer) {
  if (!recording()) return;
  const std::string_view pattern = route_.policy.route.starts_with('/') ? route_.policy.route : std::string_view();
  std::string name(method_name(answer.method));
  if (!pattern.empty()) name.append(" ").append(pattern);

  const bool failed = answer.status >= 500 || !exchange_.ended();
  const Digits status_code(static_cast<uint64_t>(answer.status));
  std::string_view error = answer.code;
  if (error.empty() || route_.policy.observes()) error = exchange_.ended() ? status_code.view() : "no-whole-answer";
  const core::Attribute none{"", std::string_view()};
  const auto attributes = std::to_array<core::Attribute>({
      {"http.request.method", method_value(answer.method)},
      {"http.route", pattern},
      // Java servers put session ids behind a semicolon.
      {"url.path", before(answer.path, ';')},
      {"url.scheme", std::string_view(exchange_.peer().secure ? "https" : "http")},
      {"http.response.status_code", int64_t{answer.status}},
      {"error.type", failed ? error : ""},
      {"idempotency.key", key_},
      verdict_ ? core::Attribute{"idempotency.is_retry", is_retry_} : none,
      {"idempotency.status", status()},
      {"idempotency.error", answer.code},
      route_.policy.observes() ? core::Attribute{"idempotency.observed", true} : none,
  });
  tracer_->end(span_, {name, core::Work::Kind::server, attributes, original_, state_, failed, answer.cause});
}

}  // namespace semel::gateway
