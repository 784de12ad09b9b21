#include "telemetry/traces/otlp_tracer.hpp"

#include <random>

#include <boost/endian/conversion.hpp>

#include "telemetry/traces/collector.hpp"
#include "telemetry/traces/otlp.hpp"

namespace semel::telemetry {
namespace {

constexpr size_t kMaxQueuedSpanBytes = 64 * kMiB;
constexpr Duration kLastChanceForSpans = 2s;

/// Ids must differ, but need not be hard to guess.
uint64_t random_word() {
  thread_local std::mt19937_64 words = [] {
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device()};
    return std::mt19937_64(seed);
  }();
  return words();
}

template <size_t kSize>
Bytes<kSize> random_id() {
  std::array<uint64_t, kSize / sizeof(uint64_t)> words{};
  std::ranges::generate(words, random_word);
  return std::bit_cast<Bytes<kSize>>(words);
}

/// The last 56 bits of a trace's id are random, so every service that goes by them samples the same traces.
bool is_within(double ratio, const core::Trace& trace) {
  constexpr uint64_t kRange = uint64_t{1} << 56;
  const uint64_t randomness = boost::endian::load_big_u56(reinterpret_cast<const unsigned char*>(&trace.id[9]));
  return randomness >= kRange - static_cast<uint64_t>(ratio * static_cast<double>(kRange));
}

Spool::Options spool_options(const TraceSettings& settings) {
  return {
      .items = "spans",
      .destination = settings.endpoint.name(),
      .max_items = settings.max_queued,
      .max_bytes = kMaxQueuedSpanBytes,
      .batch_items = std::min(settings.batch_size, settings.max_queued),
      .delay = settings.delay,
      .patience = settings.batch_timeout,
      .last_chance = kLastChanceForSpans,
  };
}

}  // namespace

OtlpTracer::OtlpTracer(TraceSettings settings, Log& log)
    : settings_(std::move(settings)),
      spool_(spool_options(settings_), log, [this] { return std::make_unique<Collector>(settings_); }) {}

core::Span OtlpTracer::begin(const std::optional<core::Trace>& parent) {
  core::Span span;
  span.trace.span = random_id<sizeof span.trace.span>();
  if (parent) {
    span.trace.id = parent->id;
    span.trace.flags = parent->flags & core::Trace::kRandom;
    span.parent = parent->span;
  } else {
    span.trace.id = random_id<sizeof span.trace.id>();
  }
  if (parent && settings_.follows_parent ? parent->sampled() : is_within(settings_.ratio, span.trace)) {
    span.trace.flags |= core::Trace::kSampled;
    span.began = net::read_clock(CLOCK_REALTIME);
  }
  return span;
}

void OtlpTracer::end(const core::Span& span, const core::Work& work) {
  if (!span.trace.sampled()) return;
  static thread_local Buffer bytes;
  bytes.clear();
  write_span(bytes, settings_.encoding, span, work, std::max(span.began, net::read_clock(CLOCK_REALTIME)));
  spool_.add(bytes.view());
}

}  // namespace semel::telemetry
