#pragma once

#include <functional>

#include "base/pinned.hpp"

struct uv_signal_s;

namespace semel::net {

/// Calls `handle` on the current loop each time the process gets the signal.
class SignalHandler : Pinned {
 public:
  SignalHandler(int number, std::function<void()> handle);
  ~SignalHandler();

 private:
  std::function<void()> handle_;
  uv_signal_s* signal_;
};

}  // namespace semel::net
