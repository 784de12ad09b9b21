#include "net/listener.hpp"

#include <cerrno>
#include <system_error>

#include <sys/socket.h>

#include "net/poller.hpp"
#include "net/stream.hpp"

namespace semel::net {
namespace {

constexpr int kAcceptsPerTurn = 64;
constexpr Duration kPauseWhenOutOfDescriptors = 50ms;

}  // namespace

FileDescriptor listen(const HostPort& where) {
  const Lookup lookup = look_up(where);
  if (lookup.addresses.empty()) throw std::runtime_error(lookup.error);
  const Address& address = lookup.addresses.front();

  // Accepted sockets inherit these options.
  FileDescriptor socket = open_socket(address.family());
  const int on = 1;
  if (!socket || setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      ::bind(socket.get(), address.data(), address.size()) != 0 || ::listen(socket.get(), SOMAXCONN) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot listen on " + where.text());
  }
  return socket;
}

Task<> accept_all(FileDescriptor listener, std::function<void(FileDescriptor)> accepted) {
  Poller poller(listener.get());
  while (true) {
    co_await poller.readable(kNever);
    poller.forget_readable();
    for (int count = 0; count < kAcceptsPerTurn; ++count) {
      FileDescriptor socket(::accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
      if (!socket) {
        if (errno != EAGAIN && errno != ECONNABORTED) co_await sleep(kPauseWhenOutOfDescriptors);
        break;
      }
      accepted(std::move(socket));
    }
  }
}

}  // namespace semel::net
