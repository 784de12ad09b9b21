#pragma once

#include <cerrno>
#include <memory>
#include <system_error>

#include "net/resolver.hpp"
#include "net/stream.hpp"

namespace semel::net {

template <class Link>
struct Dialled {
  std::unique_ptr<Link> link;
  /// Why there is no link.
  std::string failure{};
};

/// Opens connections to one server, at whichever of its addresses answers. A `Link` is made from a socket, and has a
/// `stream()`.
template <class Link>
class Dialler : Pinned {
 public:
  Dialler(HostPort server, std::optional<TlsContext> tls)
      : server_(std::move(server)), tls_(std::move(tls)), resolver_(server_) {}

  [[nodiscard]] const HostPort& server() const { return server_; }

  Task<Dialled<Link>> dial(Deadline deadline) {
    const Lookup known = co_await resolver_.resolve(deadline);
    if (known.addresses.empty()) co_return Dialled<Link>{nullptr, known.error};
    Dialled<Link> dialled = co_await dial_any(known.addresses, deadline);
    if (dialled.link) co_return dialled;

    const Lookup latest = co_await resolver_.resolve_anew(deadline);
    if (latest.addresses == known.addresses) co_return dialled;
    co_return co_await dial_any(latest.addresses, deadline);
  }

 private:
  Task<Dialled<Link>> dial_any(const std::vector<Address>& addresses, Deadline deadline) {
    std::string failure;
    for (auto left = std::ssize(addresses); const Address& address : addresses) {
      FileDescriptor socket = open_socket(address.family());
      // An address that never answers must leave time for the others.
      const Deadline now = Clock::now();
      const Deadline share = now + (deadline - now) / left--;
      if (!socket) {
        failure = std::generic_category().message(errno);
        continue;
      }
      auto link = std::make_unique<Link>(std::move(socket));
      failure = co_await link->stream().connect(address, share);
      if (failure.empty() && tls_) failure = co_await link->stream().connect_tls(*tls_, server_.host, deadline);
      if (failure.empty()) co_return Dialled<Link>{std::move(link)};
    }
    co_return Dialled<Link>{nullptr, failure};
  }

  HostPort server_;
  std::optional<TlsContext> tls_;
  Resolver resolver_;
};

}  // namespace semel::net
