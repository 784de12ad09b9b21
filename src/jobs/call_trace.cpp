#include "jobs/call_trace.hpp"

namespace semel::jobs {

CallTrace::CallTrace(core::Tracer* tracer, const core::Record& record, std::string state)
    : tracer_(tracer), record_(record), state_(record.trace ? std::move(state) : "") {
  if (tracer_ != nullptr) span_ = tracer_->begin(record.trace);
  // The request's sampling stands, whatever this process would have chosen.
  if (span_ && record.trace && span_->trace.sampled() != record.trace->sampled()) span_.reset();
  const std::optional<core::Trace> place = span_ ? span_->trace : record.trace;
  if (place) traceparent_ = core::format_traceparent(*place);
}

void CallTrace::put_into(std::vector<Header>& headers) const {
  if (traceparent_.empty()) return;
  std::erase_if(headers, [&](const Header& header) {
    return header.is(core::kTraceParentHeader) || (!record_.trace && header.is(core::kTraceStateHeader));
  });
  headers.push_back({core::kTraceParentHeader, traceparent_});
  if (!state_.empty() && !find_header(headers, core::kTraceStateHeader)) {
    headers.push_back({core::kTraceStateHeader, state_});
  }
}

void CallTrace::end(const core::OperationId& id, const core::Job& job, std::string_view method, const http::Url& url,
                    const core::Heard& heard) const {
  if (!span_ || !span_->trace.sampled()) return;
  const std::string& step = job.plan.steps[job.step].name;
  const std::string name = std::string(job.polling() ? "poll " : "") + (job.undoing ? "compensate " : "") + step;
  const std::string operation = to_hex(as_text(id));
  const Digits status(static_cast<uint64_t>(heard.answer.status));
  std::string_view error = heard.kind == core::Heard::Kind::answered ? "" : "no-whole-answer";
  if (heard.answer.status >= 400) error = status.view();
  const auto attributes = std::to_array<core::Attribute>({
      {"http.request.method", method},
      {"server.address", url.server.host},
      {"server.port", int64_t{url.server.port}},
      {"http.response.status_code", int64_t{heard.answer.status}},
      {"error.type", error},
      {"idempotency.key", record_.key_as_sent},
      {"idempotency.job.id", operation},
      {"idempotency.job.saga", job.plan.saga},
      {"idempotency.job.step", step},
      {"idempotency.job.direction", core::direction_of(job)},
      {"idempotency.job.try", static_cast<int64_t>(job.call().tries)},
      {"idempotency.job.poll", static_cast<int64_t>(job.polls)},
      {"idempotency.job.result", core::kMeaningNames[static_cast<size_t>(core::meaning_of(job, heard))]},
  });
  tracer_->end(*span_, {name, core::Work::Kind::client, attributes, std::nullopt, state_, !error.empty(), heard.cause});
}

}  // namespace semel::jobs
