#pragma once

#include <functional>

#include "net/task.hpp"

namespace semel::net {

/// Runs `work` on a pool thread, so that blocking or long computing does not stall the loop's other connections.
/// `work` may refer to the caller's variables: cancelling the task waits for work that has begun.
Task<> offload(std::function<void()> work);

}  // namespace semel::net
