#include "telemetry/metrics/scrape.hpp"

#include <algorithm>
#include <limits>

#include <prometheus/text_serializer.h>

#include "base/utf8.hpp"

namespace semel::telemetry {

using prometheus::MetricType;

void Scrape::counter(Name name, Labels labels, uint64_t value) {
  add(name, MetricType::Counter, labels).counter.value = static_cast<double>(value);
}

void Scrape::gauge(Name name, Labels labels, double value) { add(name, MetricType::Gauge, labels).gauge.value = value; }

void Scrape::histogram(Name name, Labels labels, std::span<const double> bounds, std::span<const uint64_t> counts,
                       double sum) {
  prometheus::ClientMetric::Histogram& histogram = add(name, MetricType::Histogram, labels).histogram;
  histogram.sample_sum = sum;
  for (size_t at = 0; at < counts.size(); ++at) {
    histogram.sample_count += counts[at];
    const double bound = at < bounds.size() ? bounds[at] : std::numeric_limits<double>::infinity();
    histogram.bucket.push_back({histogram.sample_count, bound});
  }
}

std::string Scrape::text() const { return prometheus::TextSerializer().Serialize(families_); }

prometheus::ClientMetric& Scrape::add(Name name, MetricType type, Labels labels) {
  auto family = std::ranges::find(families_, name.name, &prometheus::MetricFamily::name);
  if (family == families_.end()) {
    family = families_.insert(family, {std::string(name.name), std::string(name.help), type, {}});
  }
  prometheus::ClientMetric& metric = family->metric.emplace_back();
  for (const auto& [label, value] : labels) metric.label.push_back({std::string(label), as_valid_utf8(value)});
  return metric;
}

}  // namespace semel::telemetry
