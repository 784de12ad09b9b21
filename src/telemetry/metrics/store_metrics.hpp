#pragma once

#include <set>

#include "store/store.hpp"
#include "telemetry/metrics/scrape.hpp"
#include "telemetry/metrics/tally.hpp"

namespace semel::telemetry {

/// Times the reads and writes of stores. Listings are left out, as no request waits for one.
class StoreMetrics : Pinned {
 public:
  /// The same store, measured under `name`, which must hold no secret. It must not outlive this.
  std::unique_ptr<store::Backend> measure(std::string name, std::unique_ptr<store::Backend> backend);

  void report(Scrape& scrape) const;

 private:
  class TimedBackend;
  class TimedStore;

  static constexpr std::array kBoundsInSeconds{0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01,
                                               0.025,  0.05,    0.1,    0.25,  0.5,    1.0,   2.5};
  // A row has the buckets, and then the sum.
  static constexpr size_t kNanoseconds = kBoundsInSeconds.size() + 1;
  using Calls = Tally<kNanoseconds + 1>;

  std::set<std::string> names_;
  Calls calls_;
};

}  // namespace semel::telemetry
