#pragma once

#include "core/event.hpp"
#include "core/meaning.hpp"
#include "telemetry/metrics/scrape.hpp"
#include "telemetry/metrics/tally.hpp"

namespace semel::telemetry {

/// Counts the calls and the ends of jobs by route, from any thread.
class JobMetrics : Pinned {
 public:
  void count_call(const core::Policy& policy, core::Meaning meaning);
  void record(const core::Event& event);

  /// Only for these routes, and for each of them even if nothing has happened there.
  void report(std::span<const std::string> routes, Scrape& scrape) const;

 private:
  static constexpr std::array kEnds{core::Job::Status::completed, core::Job::Status::failed};

  Tally<core::kMeaningNames.size()> calls_;
  Tally<kEnds.size()> ends_;
};

}  // namespace semel::telemetry
