#pragma once

#include <thread>

#include "config/settings.hpp"
#include "gateway/gateway.hpp"

namespace semel::cli {

/// A thread with a loop and a gateway of its own. Any thread may call these; they take effect in order.
class Worker : Pinned {
 public:
  Worker(gateway::Shared& shared, http::Budget& connections, const config::Settings& settings);

  /// Cuts off whatever still runs.
  ~Worker();

  /// Accepts connections, and deals them out to `workers` in turn.
  void accept(FileDescriptor listener, std::vector<Worker*> workers);

  /// Returns once the listener is closed.
  void stop_accepting();

  void use(const config::Settings& settings);

  /// Lets running requests finish, then calls `done` on the worker's thread, with false if some had to be left.
  void drain(net::Deadline deadline, std::function<void(bool)> done);

 private:
  struct OnThread;

  void adopt(FileDescriptor socket);

  OnThread* on_thread_ = nullptr;
  std::jthread thread_;
};

}  // namespace semel::cli
