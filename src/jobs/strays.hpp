#pragma once

#include "jobs/broker.hpp"
#include "net/task_group.hpp"

namespace semel::jobs {

/// Sees to the messages that name no job.
class Strays : Pinned {
 public:
  Strays(Broker& broker, Consumer& consumer) : broker_(broker), consumer_(consumer) {}

  net::Task<> await_room();

  /// Moves an unreadable message to where people can look at it. It is acknowledged only once the copy is confirmed.
  void set_aside(Delivery delivery) { moves_.spawn(move(std::move(delivery))); }

  void note_unknown_operation();

 private:
  /// Counts something that may come in floods, and says when to log it.
  struct Counter {
    size_t count = 0;
    net::Deadline quiet_until;

    bool add();
  };

  net::Task<> move(Delivery delivery);

  Broker& broker_;
  Consumer& consumer_;
  /// Made when it is first needed, so that most brokers never have its queue.
  std::unique_ptr<Publisher> aside_;
  Counter unreadable_;
  Counter unknown_;
  size_t moving_ = 0;
  net::Event moved_;
  net::TaskGroup moves_;
};

}  // namespace semel::jobs
