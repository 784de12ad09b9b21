// Spans in the schema of opentelemetry.proto.collector.trace.v1.
#pragma once

#include "base/buffer.hpp"
#include "core/trace.hpp"
#include "telemetry/traces/settings.hpp"

namespace semel::telemetry {

void write_span(Buffer& out, Encoding encoding, const core::Span& span, const core::Work& work,
                std::chrono::nanoseconds ended);

/// `spans` is what any number of calls to `write_span` wrote.
void write_export_request(Buffer& out, Encoding encoding, const Pairs& resource, std::string_view spans);

}  // namespace semel::telemetry
