#pragma once

#include "store/redis/directory.hpp"
#include "store/redis/master.hpp"

namespace semel::store::redis {

/// Takes one loop's commands to the master that has their bucket, and follows failovers and resharding.
class Router : Pinned {
 public:
  explicit Router(Context& context);

  void submit(Errand errand);
  net::Task<Answer> ask(size_t bucket, Command command, net::Deadline deadline);

  /// The lowest bucket after `bucket` that is on a master which none up to `bucket` is on; or `kBuckets`.
  [[nodiscard]] size_t first_of_next_master(size_t bucket) const;

  net::Task<std::string> inspect();

 private:
  net::Task<> follow_placement();
  void apply(const Placement& placement);
  const std::shared_ptr<Master>& master_at(const net::HostPort& address);
  void reroute(Errand errand, const std::optional<Redirect>& redirect);
  net::Task<> await_first_look(net::Deadline deadline);

  Context& context_;
  Directory directory_;
  std::map<std::string, std::shared_ptr<Master>> masters_;
  std::array<std::shared_ptr<Master>, kBuckets> owners_;
  bool has_looked_ = false;
  Trouble trouble_;
  std::vector<Errand> before_first_look_;
  net::Event looked_;
  net::Task<> following_;
};

}  // namespace semel::store::redis
