#include "queue.hpp"

#include "world.hpp"

namespace semel::sim {

class Queue::Inlet final : public jobs::Publisher {
 public:
  explicit Inlet(Queue& queue) : queue_(queue) {}

  [[nodiscard]] bool ready() const override { return true; }

 private:
  bool send(const jobs::Message& message, uint64_t number) override {
    confirmations_.spawn(confirm(number));
    const Inside inside(world().outside);
    world().in_flight.spawn(queue_.carry(message));
    return true;
  }

  net::Task<> confirm(uint64_t number) {
    co_await net::sleep(world().delay(Fault::message_late));
    settle(number, number, !world().strikes(Fault::confirmation_lost));
  }

  Queue& queue_;
  net::TaskGroup confirmations_;
};

class Queue::Outlet final : public jobs::Consumer {
 public:
  explicit Outlet(Queue& queue) : queue_(queue) { queue_.outlets_.push_back(this); }
  ~Outlet() override { std::erase(queue_.outlets_, this); }

  using Consumer::deliver;

  /// Whether a message comes again is left to chance.
  void acknowledge(uint64_t /*tag*/) override {}
  void stop() override { std::erase(queue_.outlets_, this); }

 private:
  Queue& queue_;
};

class Queue::Connection final : public jobs::Broker {
 public:
  explicit Connection(Queue& queue) : Broker([](jobs::BrokerLog::Level, std::string_view) {}), queue_(queue) {}

  std::unique_ptr<jobs::Publisher> publisher(std::string_view /*suffix*/) override {
    return std::make_unique<Inlet>(queue_);
  }

  std::unique_ptr<jobs::Consumer> consumer(size_t /*prefetch*/) override { return std::make_unique<Outlet>(queue_); }

 private:
  Queue& queue_;
};

std::unique_ptr<jobs::Broker> Queue::connect() { return std::make_unique<Connection>(*this); }

net::Task<> Queue::carry(jobs::Message message) {
  do {
    co_await net::sleep(world().delay(Fault::message_late));
    if (outlets_.empty() || world().strikes(Fault::message_lost)) continue;
    outlets_[world().below(outlets_.size())]->deliver({message});
  } while (world().strikes(Fault::message_repeated));
}

}  // namespace semel::sim
