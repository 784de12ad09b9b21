#pragma once

#include "jobs/worker.hpp"

namespace semel::jobs {

/// All that one process does about stored jobs, on one loop: it counts them, and runs or publishes those that are due.
class Crew : Pinned {
 public:
  /// With no `concurrency` it runs none. With no `broker`, the store itself is the queue.
  Crew(const Office& office, size_t concurrency, std::unique_ptr<Broker> broker);
  ~Crew();

  void note_new_settings() { worker_.caller().start_afresh(); }

  /// Takes no more jobs, and lets the running calls end. False if some are left at the deadline.
  net::Task<bool> drain(net::Deadline deadline);

 private:
  net::Task<> keep_moving(const Office::Desk& desk);
  static net::Task<> keep_counting(const Office::Desk& desk);

  const Office& office_;
  std::unique_ptr<Broker> broker_;
  std::unique_ptr<Publisher> publisher_;
  std::unique_ptr<Consumer> consumer_;
  std::optional<Strays> strays_;
  Worker worker_;
  bool stopping_ = false;
  size_t rings_ = 0;
  net::Event rung_;
  net::Doorbell bell_{[this] {
    ++rings_;
    rung_.notify();
  }};
  std::vector<net::Task<>> duties_;
  net::TaskGroup relays_;
};

}  // namespace semel::jobs
