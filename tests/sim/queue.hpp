#pragma once

#include "jobs/broker.hpp"

namespace semel::sim {

/// A broker that delivers each message any number of times, in any order, to any worker.
class Queue : Pinned {
 public:
  Queue() = default;

  std::unique_ptr<jobs::Broker> connect();

 private:
  class Inlet;
  class Outlet;
  class Connection;

  net::Task<> carry(jobs::Message message);

  std::vector<Outlet*> outlets_;
};

}  // namespace semel::sim
