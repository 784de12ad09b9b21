#pragma once

#include "cli/office.hpp"
#include "jobs/crew.hpp"
#include "net/loop_thread.hpp"

namespace semel::cli {

/// One for each store that can hold jobs, by its address. Call once the stores are open.
std::map<std::string, std::unique_ptr<jobs::Intake>> open_intakes(const config::Settings& settings);

/// The thread that works on jobs. Any thread may call these; they take effect in order.
class JobThread : Pinned {
 public:
  JobThread(gateway::Shared& shared, const config::Settings& settings, telemetry::Log& log, size_t concurrency)
      : thread_(shared, settings, log, concurrency) {}

  void use(const config::Settings& settings);

  /// Lets running calls end, then calls `done` on its own thread, with false if some had to be left.
  void drain(net::Deadline deadline, std::function<void(bool)> done);

 private:
  struct State {
    State(gateway::Shared& shared, const config::Settings& settings, telemetry::Log& log, size_t concurrency);

    net::Task<> drain(net::Deadline deadline, std::function<void(bool)> done);

    GatewayOffice office;
    jobs::Crew crew;
    net::Task<> draining;
  };

  net::LoopThread<State> thread_;
};

}  // namespace semel::cli
