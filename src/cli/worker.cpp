#include "cli/worker.hpp"

#include <future>

#include "net/listener.hpp"
#include "net/loop.hpp"

namespace semel::cli {

/// Lives on the worker's stack. Other threads only post to its loop.
struct Worker::OnThread {
  OnThread(gateway::Shared& shared, http::Budget& connections, const config::Settings& settings)
      : tls(settings.tls),
        gateway(shared, settings.rules),
        server(gateway, settings.limits.timeouts, connections, shared.memory) {}

  net::Task<> drain(net::Deadline deadline, std::function<void(bool)> done) {
    const bool answered = co_await server.drain(deadline);
    const bool stored = co_await gateway.drain(deadline);
    done(answered && stored);
  }

  net::Task<> until_stopped() { co_await stopped.wait(); }

  net::Loop loop;
  std::optional<net::TlsContext> tls;
  gateway::Gateway gateway;
  http::Server server;
  net::Event stopped;
  net::Task<> accepting;
  net::Task<> draining;
};

Worker::Worker(gateway::Shared& shared, http::Budget& connections, const config::Settings& settings) {
  std::promise<OnThread*> started;
  std::future<OnThread*> result = started.get_future();
  thread_ = std::jthread([&, started = std::move(started)]() mutable {
    std::optional<OnThread> self;
    try {
      started.set_value(&self.emplace(shared, connections, settings));
    } catch (const std::exception&) {
      started.set_exception(std::current_exception());
    }
    if (self) self->loop.run(self->until_stopped());
  });
  on_thread_ = result.get();
}

Worker::~Worker() {
  on_thread_->loop.post([self = on_thread_] { self->stopped.notify(); });
}

void Worker::accept(FileDescriptor listener, std::vector<Worker*> workers) {
  auto deal = [this, workers = std::move(workers), turn = size_t{0}](FileDescriptor socket) mutable {
    Worker* worker = workers[turn++ % workers.size()];
    if (worker == this) {
      on_thread_->server.serve(std::move(socket), on_thread_->tls);
    } else {
      worker->adopt(std::move(socket));
    }
  };
  on_thread_->loop.post([self = on_thread_, fd = listener.release(), deal = std::move(deal)] {
    self->accepting = net::accept_all(FileDescriptor(fd), deal);
  });
}

void Worker::adopt(FileDescriptor socket) {
  on_thread_->loop.post(
      [self = on_thread_, fd = socket.release()] { self->server.serve(FileDescriptor(fd), self->tls); });
}

void Worker::stop_accepting() {
  const auto closed = std::make_shared<std::promise<void>>();
  on_thread_->loop.post([self = on_thread_, closed] {
    self->accepting = {};
    closed->set_value();
  });
  closed->get_future().wait();
}

void Worker::use(const config::Settings& settings) {
  on_thread_->loop.post([self = on_thread_, rules = settings.rules, tls = settings.tls] {
    self->gateway.use(rules);
    self->tls = tls;
  });
}

void Worker::drain(net::Deadline deadline, std::function<void(bool)> done) {
  on_thread_->loop.post(
      [self = on_thread_, deadline, done = std::move(done)] { self->draining = self->drain(deadline, done); });
}

}  // namespace semel::cli
