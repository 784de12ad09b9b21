#pragma once

#include <functional>

#include "base/file_descriptor.hpp"
#include "net/address.hpp"
#include "net/task.hpp"

namespace semel::net {

/// Binds and listens, or throws `std::runtime_error`. The port is not shared: a second gateway on it, with a store
/// of its own, would silently take half of the retries.
FileDescriptor listen(const HostPort& where);

/// Hands each new connection to `accepted`, until cancelled. Cancelling closes the listening socket.
Task<> accept_all(FileDescriptor listener, std::function<void(FileDescriptor)> accepted);

}  // namespace semel::net
