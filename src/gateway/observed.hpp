#pragma once

#include "gateway/visit.hpp"

namespace semel::gateway {

/// Forwards requests of guarded methods as if they were not, and has the guard say what it would have done. That goes
/// on beside the request and may outlast it, so that a store in trouble does not hold up the client's connection.
class Observer : Pinned {
 public:
  /// `policy` is the visit's own.
  net::Task<> serve(Visit& visit, std::shared_ptr<const core::Policy> policy);

  net::Task<bool> drain(net::Deadline deadline) { return recording_.join(deadline); }

 private:
  struct Sighting;

  net::Task<> record(guard::Guard& guard, std::shared_ptr<Sighting> sighting);

  size_t unrecorded_ = 0;
  net::TaskGroup recording_;
};

}  // namespace semel::gateway
