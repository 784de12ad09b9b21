#pragma once

#include <chrono>
#include <mutex>

#include "core/event.hpp"
#include "telemetry/log.hpp"

namespace semel::telemetry {

/// Turns decisions and answers into log lines. What needs no attention is logged only at `debug`.
class EventLog : Pinned {
 public:
  explicit EventLog(Log& log) : log_(log) {}

  void record(const core::Event& event);
  void record(const core::Answered& answer);

 private:
  void record_operator(const core::Event& event, Level level, std::string_view message);

  /// An outage fails every request in the same way, and must not fill the disk with saying so.
  bool within_rate();

  Log& log_;
  std::atomic<int64_t> not_guarded_by_store_ = 0;
  std::mutex mutex_;
  std::chrono::steady_clock::time_point second_began_;
  int64_t lines_this_second_ = 0;
};

}  // namespace semel::telemetry
