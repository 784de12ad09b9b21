#pragma once

#include "jobs/crew.hpp"
#include "jobs/sweeper.hpp"
#include "ledger.hpp"
#include "queue.hpp"
#include "world.hpp"

namespace semel::sim {

/// What all processes of a run are set up with.
struct Site {
  Database& database;
  Ledger& ledger;
  /// Null if the store is the queue.
  Queue* queue = nullptr;
  Duration store_timeout{};
  size_t concurrency = 1;
};

/// One life of a Semel process: the real parts, wired as `cli` wires them. In place of `gateway`, which turns HTTP into
/// calls of the guard, it makes those calls itself.
class Instance : Pinned {
 public:
  struct Roles {
    bool gateway;
    bool worker;
  };

  Instance(const Site& site, Roles roles);

  net::Task<> serve(Request& request);

  /// As on SIGTERM.
  void begin_draining();
  [[nodiscard]] bool draining() const { return draining_; }
  [[nodiscard]] bool drained() const { return drained_; }

  [[nodiscard]] const jobs::Office& office() const { return office_; }
  /// The task dies with the process.
  void own(net::Task<> task) { tasks_.spawn(std::move(task)); }

 private:
  guard::Guard& guard() { return *office_.desks.front().guard; }
  net::Task<guard::Admission> admit(const Request& request);
  net::Task<guard::Admission> accept(Request& request);
  net::Task<> drain();

  const Site& site_;
  jobs::Intake intake_;
  jobs::Office office_;
  guard::Brake brake_;
  jobs::Reconciler reconciler_;
  std::optional<jobs::Sweeper> sweeper_;
  std::optional<jobs::Crew> crew_;
  bool draining_ = false;
  bool drained_ = false;
  net::TaskGroup tasks_;
};

/// A machine whose Semel can be paused or killed at any step, and is then started again.
class Node final : public Process {
 public:
  Node(std::string its_name, const Site& site, Instance::Roles roles);

  /// Null while it takes no requests.
  Instance* serving() { return instance_ && roles_.gateway && !instance_->draining() ? instance_.get() : nullptr; }

  bool may_step() override;

 private:
  void start();
  net::Task<> start_later();

  const Site& site_;
  Instance::Roles roles_;
  std::unique_ptr<Instance> instance_;
};

}  // namespace semel::sim
