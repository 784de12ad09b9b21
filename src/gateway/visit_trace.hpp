#pragma once

#include "core/trace.hpp"
#include "gateway/rules.hpp"
#include "guard/guard.hpp"
#include "http/exchange.hpp"

namespace semel::gateway {

/// A request's span, and the child that is its call to the API. With no tracer it changes and records nothing.
class VisitTrace : Pinned {
 public:
  VisitTrace(core::Tracer* tracer, const http::Exchange& exchange, const Route& route);

  [[nodiscard]] bool is_on() const { return tracer_ != nullptr; }

  /// What a record keeps: this request's span, or with tracing off the caller's.
  [[nodiscard]] std::optional<core::Trace> place() const;

  void note_key(std::string_view key);
  void note_admission(const guard::Admission& admission);

  void begin_call();
  /// Whether this header of the client's must not reach the API.
  [[nodiscard]] bool replaces(const Header& header) const { return is_on() && is_stale(header); }
  /// For the API: the call's span, or the request's if the call is left to a job.
  [[nodiscard]] std::string traceparent() const;
  /// `whole` is whether the API's answer was read to its end.
  void end_call(const core::Ending& ending, bool whole);

  void end(const core::Answered& answer);

 private:
  [[nodiscard]] bool recording() const { return span_.trace.sampled(); }
  [[nodiscard]] bool is_stale(const Header& header) const;
  [[nodiscard]] std::string_view status() const;

  core::Tracer* tracer_;
  const http::Exchange& exchange_;
  const Route& route_;
  core::Span span_;
  core::Span call_;
  std::string state_;
  std::string key_;
  std::optional<core::Verdict> verdict_;
  bool is_retry_ = false;
  std::optional<core::Trace> original_;
  /// Unset unless the request reached the API.
  std::optional<core::Outcome> outcome_;
};

}  // namespace semel::gateway
