#pragma once

#include <functional>

#include "net/task.hpp"

namespace semel::net {

/// Runs `work` on a pool thread, so that blocking does not stall the loop's other connections.
/// `work` may refer to the caller's variables: cancelling the task waits for work that has begun.
Task<> offload(std::function<void()> work);

/// The same for long computing. Each loop has one such job at a time, so that large bodies leave threads for the disk
/// and for names.
Task<> compute(std::function<void()> work);

/// Sizes the pool. Call before any loop uses it, and before there are other threads.
void size_pool_for(unsigned loops);

}  // namespace semel::net
