#pragma once

#include <string>

#include "base/pinned.hpp"
#include "net/task.hpp"

namespace semel::jobs {

/// A message only says that a job may be due. The stored operation decides, so a message that is lost, late or
/// repeated does no harm.
struct Message {
  /// The operation's id in hex.
  std::string body;
  /// These two are headers, and are left out if empty.
  std::string key{};
  std::string traceparent{};
};

struct Delivery {
  std::string body;
  /// For the broker's own use.
  uint64_t tag = 0;
};

/// One loop's way to a queue. It connects, and connects again, by itself. Any of its tasks may be cancelled.
class Broker : Pinned {
 public:
  virtual ~Broker() = default;

  /// False while publishing is known to be in vain.
  [[nodiscard]] virtual bool ready() const = 0;

  /// True once the broker has confirmed that it keeps the message. Many can be under way, and each ends in bounded
  /// time.
  virtual net::Task<bool> publish(Message message) = 0;

  /// Waits for the next message, through outages too. Nothing is consumed before the first call, and only a bounded
  /// number of messages are fetched ahead. One task calls it.
  virtual net::Task<Delivery> receive() = 0;

  /// Each delivery gets one of these two, in any order, or comes again after a restart. One from a connection or a
  /// partition that has since been lost is ignored.
  virtual void acknowledge(const Delivery& delivery) = 0;
  /// For one that cannot be read: moves it to where people can look at it.
  virtual void set_aside(const Delivery& delivery) = 0;
};

}  // namespace semel::jobs
