#pragma once

#include "store/redis/session.hpp"

namespace semel::store::redis {

/// Where the rows are.
struct Placement {
  struct Shard {
    net::HostPort master;
    /// How many replicas could take its place.
    size_t promotable = 0;
    unsigned first_slot = 0;
    unsigned last_slot = UINT_MAX;
  };

  std::vector<Shard> shards{};
  /// Why there are none.
  Trouble trouble{};
};

/// Asks the sentinels or the cluster where the rows are.
class Directory : Pinned {
 public:
  explicit Directory(const Context& context) : context_(context), hosts_(context.url.hosts) {}

  /// Tries each host in turn, until one knows.
  net::Task<Placement> look();

  /// The next look asks another host, since this one may be cut off from the news.
  void move_on();

 private:
  net::Task<Placement> ask_current_host();
  net::Task<Placement> ask_sentinel(Connection& connection);
  net::Task<Placement> ask_cluster(Connection& connection);
  void learn_of(const net::HostPort& host);

  const Context& context_;
  /// The URL's, then the cluster's other masters.
  std::vector<net::HostPort> hosts_;
  size_t current_ = 0;
  std::shared_ptr<Connection> connection_;
};

}  // namespace semel::store::redis
