#pragma once

#include <map>
#include <span>
#include <string>

#include <prometheus/metric_family.h>

namespace semel::telemetry {

/// One answer to `/metrics`. Whoever has a figure adds it, in any order.
class Scrape {
 public:
  static constexpr std::string_view kContentType = "text/plain; version=0.0.4; charset=utf-8";

  /// Semel's own words.
  struct Name {
    std::string_view name;
    std::string_view help;
  };
  /// Values may be any text, from a bounded set.
  using Labels = std::initializer_list<std::pair<std::string_view, std::string_view>>;

  void counter(Name name, Labels labels, uint64_t value);
  void gauge(Name name, Labels labels, double value);

  /// `counts` has one for each bucket by itself, and then one for all that is above the last.
  void histogram(Name name, Labels labels, std::span<const double> bounds, std::span<const uint64_t> counts,
                 double sum);

  [[nodiscard]] std::string text() const;

 private:
  prometheus::ClientMetric& add(Name name, prometheus::MetricType type, Labels labels);

  std::vector<prometheus::MetricFamily> families_;
};

}  // namespace semel::telemetry
