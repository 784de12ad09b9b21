// W3C Trace Context, and spans as any part of Semel can make them.
#pragma once

#include <chrono>
#include <variant>

#include "base/header.hpp"
#include "base/pinned.hpp"
#include "core/operation.hpp"

namespace semel::core {

inline constexpr std::string_view kTraceParentHeader = "traceparent";
inline constexpr std::string_view kTraceStateHeader = "tracestate";

/// Nothing unless there is just one `traceparent`, and it is valid.
std::optional<Trace> find_traceparent(Headers headers);
std::string format_traceparent(const Trace& trace);

/// A span that has begun.
struct Span {
  /// Its own place. It is what its children, and the `traceparent` of a call, are given.
  Trace trace{};
  std::optional<Bytes<8>> parent{};
  /// Since 1970.
  std::chrono::nanoseconds began{};
};

struct Attribute {
  std::string_view name;
  /// Empty text and the number 0 are left out.
  std::variant<std::string_view, int64_t, bool> value;
};

/// What a span stood for. It must hold no credential, query or body.
struct Work {
  /// With the numbers that OTLP gives them.
  enum class Kind : uint8_t { internal = 1, server, client, producer, consumer };

  std::string_view name;
  Kind kind = Kind::internal;
  std::span<const Attribute> attributes{};
  /// A span of another trace that it has to do with.
  std::optional<Trace> link{};
  /// The `tracestate` that came with its parent.
  std::string_view state{};
  bool failed = false;
  std::string_view cause{};
};

/// Any thread may call these, and they never wait. Where tracing is off there is no tracer.
class Tracer : Pinned {
 public:
  virtual ~Tracer() = default;

  /// With no `parent`, it begins a trace.
  virtual Span begin(const std::optional<Trace>& parent) = 0;

  /// A span that is not sampled need not be ended, and goes nowhere if it is.
  virtual void end(const Span& span, const Work& work) = 0;
};

}  // namespace semel::core
