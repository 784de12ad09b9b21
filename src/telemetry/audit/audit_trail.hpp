#pragma once

#include "core/event.hpp"
#include "telemetry/spool/spool.hpp"

namespace semel::telemetry {

/// Turns claims, settlements and operators' actions into lines of JSON, and queues them for a file or a table.
class AuditTrail : Pinned {
 public:
  /// `destination` is for the log, and must hold no secret.
  AuditTrail(std::string space, std::string destination, Log& log,
             std::function<std::unique_ptr<Courier>()> make_courier);

  /// From any thread.
  void record(const core::Event& event);

  [[nodiscard]] const Spool& spool() const { return spool_; }

 private:
  const std::string space_;
  /// With a line's number, it names the line for good, and a gap in the numbers shows a loss.
  const std::string instance_;
  std::atomic<uint64_t> lines_ = 0;
  Spool spool_;
};

}  // namespace semel::telemetry
