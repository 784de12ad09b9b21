#pragma once

#include "node.hpp"

namespace semel::sim {

/// The clients and the operators of each key. An operator tells the truth, but may take so long over it that the key
/// has moved on.
class People : Pinned {
 public:
  People(const Site& site, std::deque<Node>& nodes);

 private:
  net::Task<> keep_retrying(Key& key);
  net::Task<> keep_watch(Key& key);
  void intervene(Key& key, const guard::Entry& seen);

  /// Starts the task that `make` returns for an instance, on some gateway, unless that is down.
  template <class Make>
  void on_any_gateway(Make make);

  const Site& site_;
  std::vector<Node*> gateways_;
  net::TaskGroup tasks_;
};

}  // namespace semel::sim
