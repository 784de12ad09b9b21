#pragma once

#include <set>

#include "net/task_group.hpp"
#include "store/postgres/batch.hpp"
#include "store/postgres/database.hpp"
#include "store/postgres/listing.hpp"

namespace semel::store::postgres {

/// Takes what would hold up the batches, one thing at a time: large values, calls whose batch met a lock or an error,
/// and pages. Its connection is open only while there is such work.
class SideLane : Pinned {
 public:
  explicit SideLane(Database& database) : database_(database), connector_(database.connector(clock_)) {}

  void submit(Job job);

  /// Whether a call for this row keeps finding it locked.
  [[nodiscard]] bool is_locked(const RowId& id) const { return locked_.contains(id); }

  net::Task<Page> list(Selection selection, Position after, net::Deadline deadline);
  net::Task<Work> find_work(size_t most, net::Deadline deadline);

 private:
  class Turn;

  net::Task<> see_through(Job job);
  net::Task<std::optional<Failure>> try_once(Job& job);
  void give_up(Call& call, const Failure& failure);
  net::Task<std::string_view> wait_for(Turn& turn, net::Deadline deadline);
  net::Task<> close_when_idle();

  Database& database_;
  ServerClock clock_;
  Connector connector_;
  std::unique_ptr<Connection> connection_;
  bool taken_ = false;
  net::Event freed_;
  net::Task<> closing_;
  std::multiset<RowId> locked_;
  size_t job_count_ = 0;
  net::TaskGroup jobs_;
};

}  // namespace semel::store::postgres
