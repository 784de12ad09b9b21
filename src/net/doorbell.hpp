#pragma once

#include <functional>

#include "base/pinned.hpp"

struct uv_async_s;

namespace semel::net {

/// Lets any thread make the creating thread's loop call `answer`. Rings that come close together are answered once.
class Doorbell : Pinned {
 public:
  explicit Doorbell(std::function<void()> answer);
  ~Doorbell();

  void ring();

 private:
  std::function<void()> answer_;
  uv_async_s* handle_;
};

}  // namespace semel::net
