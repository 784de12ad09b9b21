#pragma once

#include "http/fetch.hpp"

namespace semel::telemetry {

enum class Encoding : uint8_t { protobuf, json };

using Pairs = std::vector<std::pair<std::string, std::string>>;

/// docs/telemetry.md describes each member, under its `OTEL_*` variable.
struct TraceSettings {
  http::Url endpoint;
  std::optional<net::TlsContext> tls;
  Encoding encoding = Encoding::protobuf;
  bool gzip = false;
  Pairs headers;
  Pairs resource;

  bool follows_parent = true;
  /// The share of traces that are sampled, where no parent decides.
  double ratio = 1;

  Duration request_timeout = 10s;
  Duration batch_timeout = 30s;
  Duration delay = 5s;
  /// OpenTelemetry's own 2,048 would be full after 10 ms of a busy loop.
  size_t max_queued = 65'536;
  size_t batch_size = 512;
};

}  // namespace semel::telemetry
