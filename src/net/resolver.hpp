#pragma once

#include <functional>

#include "net/address.hpp"
#include "net/task.hpp"
#include "net/wait.hpp"

namespace semel::net {

/// Keeps the addresses of one name up to date. A slow or failing name server does not delay or fail connections
/// while there are older addresses to use.
class Resolver : Pinned {
 public:
  using LookUp = std::function<Lookup(const HostPort&)>;

  explicit Resolver(HostPort name, LookUp source = look_up, Duration fresh_for = 5s);

  Task<Lookup> resolve(Deadline deadline);

  /// Asks the name server again, because the addresses did not work.
  Task<Lookup> resolve_anew(Deadline deadline);

 private:
  Task<> refresh();

  HostPort name_;
  LookUp source_;
  Duration fresh_for_;
  Lookup known_;
  Deadline stale_at_;
  Event refreshed_;
  Task<> refreshing_;
};

}  // namespace semel::net
