#include "telemetry/traces/otlp.hpp"

#include "telemetry/traces/writers.hpp"

namespace semel::telemetry {
namespace {

constexpr size_t kMaxAttributeBytes = 1024;
constexpr uint8_t kErrorStatus = 2;

template <class Writer>
void write_attribute(Writer& out, Member list, const core::Attribute& attribute) {
  const auto* text = std::get_if<std::string_view>(&attribute.value);
  const auto* number = std::get_if<int64_t>(&attribute.value);
  const auto* truth = std::get_if<bool>(&attribute.value);
  if ((text != nullptr && text->empty()) || (number != nullptr && *number == 0)) return;
  out.message(list, [&] {
    out.text({1, "key"}, attribute.name);
    out.message({2, "value"}, [&] {
      if (text != nullptr) out.text({1, "stringValue"}, text->substr(0, kMaxAttributeBytes));
      if (truth != nullptr) out.boolean({2, "boolValue"}, *truth);
      if (number != nullptr) out.integer({3, "intValue"}, *number);
    });
  });
}

/// Spans and links number these alike.
template <class Writer>
void write_place(Writer& out, const core::Trace& trace) {
  out.id({1, "traceId"}, as_text(trace.id));
  out.id({2, "spanId"}, as_text(trace.span));
}

template <class Writer>
void write_span_with(Writer out, const core::Span& span, const core::Work& work, std::chrono::nanoseconds ended) {
  out.message({2}, [&] {
    write_place(out, span.trace);
    if (!work.state.empty()) out.text({3, "traceState"}, work.state);
    if (span.parent) out.id({4, "parentSpanId"}, as_text(*span.parent));
    out.text({5, "name"}, work.name);
    out.choice({6, "kind"}, static_cast<uint8_t>(work.kind));
    out.time({7, "startTimeUnixNano"}, span.began);
    out.time({8, "endTimeUnixNano"}, ended);
    out.list("attributes", [&] {
      for (const core::Attribute& attribute : work.attributes) write_attribute(out, {9}, attribute);
    });
    if (work.link) out.list("links", [&] { out.message({13}, [&] { write_place(out, *work.link); }); });
    if (!work.failed) return;
    out.message({15, "status"}, [&] {
      if (!work.cause.empty()) out.text({2, "message"}, work.cause.substr(0, kMaxAttributeBytes));
      out.choice({3, "code"}, kErrorStatus);
    });
  });
}

template <class Writer>
void write_request_with(Buffer& bytes, const Pairs& resource, std::string_view spans) {
  Writer out(bytes);
  const auto write_resource = [&] {
    out.list("attributes", [&] {
      for (const auto& [name, value] : resource) write_attribute(out, {1}, {name, std::string_view(value)});
    });
  };
  const auto write_scope_spans = [&] {
    out.message({1, "scope"}, [&] { out.text({1, "name"}, "semel"); });
    out.list("spans", [&] { bytes.append(spans); });
  };
  out.list("resourceSpans", [&] {
    out.message({1}, [&] {
      out.message({1, "resource"}, write_resource);
      out.list("scopeSpans", [&] { out.message({2}, write_scope_spans); });
    });
  });
}

}  // namespace

void write_span(Buffer& out, Encoding encoding, const core::Span& span, const core::Work& work,
                std::chrono::nanoseconds ended) {
  if (encoding == Encoding::protobuf) {
    write_span_with(ProtobufWriter(out), span, work, ended);
  } else {
    write_span_with(JsonWriter(out), span, work, ended);
  }
}

void write_export_request(Buffer& out, Encoding encoding, const Pairs& resource, std::string_view spans) {
  if (encoding == Encoding::protobuf) {
    write_request_with<ProtobufWriter>(out, resource, spans);
  } else {
    out.append("{");
    write_request_with<JsonWriter>(out, resource, spans);
    out.bytes().back() = '}';
  }
}

}  // namespace semel::telemetry
