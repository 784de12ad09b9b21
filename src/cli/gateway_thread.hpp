#pragma once

#include "config/settings.hpp"
#include "gateway/gateway.hpp"
#include "net/loop_thread.hpp"

namespace semel::cli {

/// A thread with a gateway of its own. Any thread may call these; they take effect in order.
class GatewayThread : Pinned {
 public:
  GatewayThread(gateway::Shared& shared, http::Budget& connections, const config::Settings& settings)
      : thread_(shared, connections, settings) {}

  /// Accepts connections, and deals them out to `all` in turn.
  void accept(FileDescriptor listener, std::vector<GatewayThread*> all);

  /// Returns once the listener is closed.
  void stop_accepting();

  void use(const config::Settings& settings);

  /// Lets running requests finish, then calls `done` on its own thread, with false if some had to be left.
  void drain(net::Deadline deadline, std::function<void(bool)> done);

 private:
  struct State {
    State(gateway::Shared& shared, http::Budget& connections, const config::Settings& settings);

    net::Task<> drain(net::Deadline deadline, std::function<void(bool)> done);

    std::optional<net::TlsContext> tls;
    gateway::Gateway gateway;
    http::Server server;
    net::Task<> accepting;
    net::Task<> draining;
  };

  net::LoopThread<State> thread_;
};

}  // namespace semel::cli
