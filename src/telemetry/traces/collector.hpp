#pragma once

#include "base/buffer.hpp"
#include "telemetry/spool/spool.hpp"
#include "telemetry/traces/settings.hpp"

namespace semel::telemetry {

/// Posts batches of spans by OTLP/HTTP.
class Collector final : public Courier {
 public:
  explicit Collector(const TraceSettings& settings)
      : settings_(settings), client_(settings.endpoint.server, settings.tls) {}

  net::Task<std::optional<Failure>> carry(const Batch& batch) override;

 private:
  const TraceSettings& settings_;
  http::Client client_;
  Buffer body_;
};

}  // namespace semel::telemetry
