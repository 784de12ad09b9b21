#pragma once

#include "base/packing.hpp"
#include "core/record.hpp"
#include "store/store.hpp"

namespace semel::guard {

/// Random ids for one thread, drawn from OpenSSL in bulk.
class Random {
 public:
  /// A version 4 UUID.
  core::Attempt attempt();
  store::Revision revision();
  /// From 0 to 1.
  double chance();

 private:
  void fill(void* into, size_t size);

  Bytes<4096> pool_{};
  size_t left_ = 0;
};

}  // namespace semel::guard
