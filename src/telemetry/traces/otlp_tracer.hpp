#pragma once

#include "core/trace.hpp"
#include "telemetry/spool/spool.hpp"
#include "telemetry/traces/settings.hpp"

namespace semel::telemetry {

/// Samples spans, and queues them for a collector.
class OtlpTracer final : public core::Tracer {
 public:
  OtlpTracer(TraceSettings settings, Log& log);

  core::Span begin(const std::optional<core::Trace>& parent) override;
  void end(const core::Span& span, const core::Work& work) override;

  [[nodiscard]] Spool::Figures figures() const { return spool_.figures(); }

 private:
  const TraceSettings settings_;
  Spool spool_;
};

}  // namespace semel::telemetry
