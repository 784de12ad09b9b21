// Whether a server can be trusted with keys.
#pragma once

#include "store/redis/session.hpp"

namespace semel::store::redis {

/// What INFO says. Hosted servers block CONFIG.
struct Fitness {
  /// Why it cannot be used at all.
  Trouble trouble{};
  /// Why it must get no new keys.
  std::string eviction{};
  bool keeps_a_log = false;
  size_t replicas = 0;
};

Fitness judge_fitness(std::string_view info, Url::Kind kind);

/// How many replicas a master must have for a write on it to count.
///
/// A replica that leaves may just have been promoted, and what the old master takes from then on is lost. So the
/// number falls only after nobody has counted on that replica for a while, in which a failover becomes known.
class ReplicaWatch {
 public:
  static constexpr Duration kGrace = 3s;

  /// By the master's own account.
  void set_attached(size_t count, net::Deadline now) {
    attached_ = count;
    update(now);
  }

  /// By the account of Sentinel or the cluster.
  void set_promotable(size_t count, net::Deadline now) {
    promotable_ = count;
    update(now);
  }

  [[nodiscard]] size_t attached() const { return attached_; }
  [[nodiscard]] size_t expected() const { return expected_; }

 private:
  void update(net::Deadline now);

  size_t attached_ = 0;
  size_t promotable_ = 0;
  size_t expected_ = 0;
  net::Deadline falls_at_ = net::kNever;
};

}  // namespace semel::store::redis
