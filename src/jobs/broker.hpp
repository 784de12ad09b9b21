#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "jobs/broker_log.hpp"
#include "net/task.hpp"
#include "net/wait.hpp"

namespace semel::jobs {

/// A message only says that a job may be due. The stored operation decides, so a message that is lost, late or
/// repeated does no harm.
struct Message {
  /// The operation's id in hex.
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers{};

  /// These two leave out what is past a bound, which only someone else's message can reach.
  void add_header(std::string_view name, std::string_view value);
  void add_to_body(std::string_view bytes);
};

struct Delivery {
  Message message;
  uint64_t tag = 0;
};

inline constexpr Duration kPublishTimeout = 10s;

/// The way into one queue. It connects, and connects again, by itself.
class Publisher : Pinned {
 public:
  virtual ~Publisher() = default;

  /// False while publishing is known to be in vain.
  [[nodiscard]] virtual bool ready() const = 0;

  /// True once the broker has confirmed that it keeps the message. Many can be under way.
  net::Task<bool> publish(const Message& message);

 protected:
  /// Messages are numbered from 1.
  [[nodiscard]] uint64_t last_number() const { return last_number_; }
  void settle(uint64_t first, uint64_t last, bool confirmed);

 private:
  struct Pending {
    bool confirmed = false;
    net::Event settled;
  };

  virtual bool send(const Message& message, uint64_t number) = 0;
  virtual void note_timeout() {}

  uint64_t last_number_ = 0;
  std::map<uint64_t, std::shared_ptr<Pending>> pending_;
};

/// The way out of one queue. It connects, and connects again, by itself.
class Consumer : Pinned {
 public:
  virtual ~Consumer() = default;

  /// Waits for the next message, through outages too. One task calls it.
  net::Task<Delivery> receive();

  /// In any order. What is not acknowledged comes again, here or elsewhere. The tag of a connection or a partition
  /// that has since been lost is ignored.
  virtual void acknowledge(uint64_t tag) = 0;

  /// Leaves what is not acknowledged to other workers.
  virtual void stop() = 0;

 protected:
  void deliver(Delivery delivery);
  void drop_undelivered() { fetched_.clear(); }

 private:
  std::deque<Delivery> fetched_;
  net::Event arrived_;
};

/// One loop's view of RabbitMQ or Kafka. It must outlive what it makes.
class Broker : Pinned {
 public:
  explicit Broker(BrokerLog::Report report) : log_(std::move(report)) {}
  virtual ~Broker() = default;

  /// The `suffix` is added to the queue's name. A queue that is missing is created.
  virtual std::unique_ptr<Publisher> publisher(std::string_view suffix) = 0;

  /// At most `prefetch` of its messages are unacknowledged at a time.
  virtual std::unique_ptr<Consumer> consumer(size_t prefetch) = 0;

  BrokerLog& log() { return log_; }

 private:
  BrokerLog log_;
};

}  // namespace semel::jobs
