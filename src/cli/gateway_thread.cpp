#include "cli/gateway_thread.hpp"

#include <algorithm>

#include <sys/socket.h>
#include <unistd.h>

#include "net/listener.hpp"

namespace semel::cli {
namespace {

/// Enough to answer a whole listen queue, as far as a sixteenth of the limit on open files allows.
size_t refusals_for_each(size_t loops) {
  const size_t affordable = static_cast<size_t>(sysconf(_SC_OPEN_MAX)) / 16;
  return std::max(std::min<size_t>(affordable, SOMAXCONN) / loops, http::Server::kUsualRefusals);
}

}  // namespace

GatewayThread::State::State(gateway::Shared& shared, http::Budget& connections, const config::Settings& settings)
    : tls(settings.tls),
      gateway(shared, settings.rules),
      server(gateway, settings.limits.timeouts, connections, shared.memory, refusals_for_each(settings.threads)) {}

net::Task<> GatewayThread::State::drain(net::Deadline deadline, std::function<void(bool)> done) {
  const bool answered = co_await server.drain(deadline);
  const bool stored = co_await gateway.drain(deadline);
  done(answered && stored);
}

void GatewayThread::accept(FileDescriptor listener, std::vector<GatewayThread*> all) {
  thread_.post([this, fd = listener.release(), all = std::move(all)](State& own) {
    own.accepting =
        net::accept_all(FileDescriptor(fd), [this, &own, all, turn = size_t{0}](FileDescriptor socket) mutable {
          const auto serve = [accepted = socket.release()](State& state) {
            state.server.serve(FileDescriptor(accepted), state.tls);
          };
          if (GatewayThread* next = all[turn++ % all.size()]; next == this) {
            serve(own);
          } else {
            next->thread_.post(serve);
          }
        });
  });
}

void GatewayThread::stop_accepting() {
  const auto closed = std::make_shared<std::promise<void>>();
  thread_.post([closed](State& state) {
    state.accepting = {};
    closed->set_value();
  });
  closed->get_future().wait();
}

void GatewayThread::use(const config::Settings& settings) {
  thread_.post([rules = settings.rules, tls = settings.tls](State& state) {
    state.gateway.use(rules);
    state.tls = tls;
  });
}

void GatewayThread::drain(net::Deadline deadline, std::function<void(bool)> done) {
  thread_.post([deadline, done = std::move(done)](State& state) { state.draining = state.drain(deadline, done); });
}

}  // namespace semel::cli
