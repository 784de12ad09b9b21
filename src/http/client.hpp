#pragma once

#include <deque>
#include <memory>

#include "http/connection.hpp"
#include "net/dialler.hpp"

namespace semel::http {

/// For a 101 that the request did not ask for.
inline constexpr Error kUnaskedSwitch{Fault::malformed, "it switched protocols unasked"};

/// A connection to a server.
class Link : public Connection {
 public:
  explicit Link(FileDescriptor socket) : Connection(std::move(socket), 16 * kKiB) {}

  /// Reads the next head into `response`, an interim one too. After a time-out it can be called again.
  net::Task<Error> read_response(bool answers_head, net::Deadline deadline);

  /// Whether it has carried a request before this one.
  [[nodiscard]] bool reused() const { return reused_; }

  /// Whether the kernel has accepted any byte of this request. If not, the server cannot have seen it.
  [[nodiscard]] bool sent_anything() { return stream().bytes_accepted() != accepted_before_; }

  Response response;

 private:
  friend class Client;

  bool reused_ = false;
  uint64_t accepted_before_ = 0;
  net::Deadline opened_at_ = net::Clock::now();
  net::Deadline usable_until_;
};

/// When to ask the kernel whether a connection is still open, at the cost of a system call.
enum class Probe : uint8_t {
  /// If the loop saw something arrive on it, which it would have until this turn began.
  if_suspect,
  /// Then write before the task next waits: a close that crosses the request cannot be told from a crash.
  always,
};

/// Connections from one loop to one server. It never sends anything by itself.
class Client : Pinned {
 public:
  using Dialled = net::Dialled<Link>;

  Client(net::HostPort server, std::optional<net::TlsContext> tls);

  /// The most recently used connection that is still fresh, or else a new one.
  net::Task<Dialled> connect(Probe probe, Duration timeout);

  /// Takes back a connection whose request was wholly sent, and keeps it if it is fit for another.
  void recycle(std::unique_ptr<Link> link);

 private:
  std::unique_ptr<Link> reuse(Probe probe);
  net::Task<> close_stale();

  net::Dialler<Link> dialler_;
  std::deque<std::unique_ptr<Link>> idle_;
  net::Task<> closing_stale_;
};

}  // namespace semel::http
