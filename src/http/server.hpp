#pragma once

#include <unordered_set>

#include "http/exchange.hpp"
#include "net/task_group.hpp"

namespace semel::http {

class Handler : Pinned {
 public:
  virtual ~Handler() = default;

  virtual net::Task<> handle(Exchange& exchange) = 0;

  /// Answers a request whose head could not be read, or a connection that cannot be served.
  virtual void refuse(Exchange& exchange, Error error) = 0;
};

struct Timeouts {
  /// For a whole head, the TLS handshake included.
  Duration header = 10s;
  /// For silence in the middle of a body, in either direction.
  Duration body = 60s;
  /// Between requests. Longer than the 60 s after which load balancers usually stop reusing a connection.
  Duration idle = 120s;

  bool operator==(const Timeouts&) const = default;
};

/// Serves connections on one loop, a request at a time on each.
class Server : Pinned {
 public:
  static constexpr size_t kUsualRefusals = 64;

  /// Telling a client that there is no room also takes a descriptor. Past `refusals` at once, clients are only closed.
  Server(Handler& handler, Timeouts timeouts, Budget& connections, Budget& memory, size_t refusals = kUsualRefusals)
      : handler_(handler), timeouts_(timeouts), connections_(connections), memory_(memory), refusals_(refusals) {}

  void serve(FileDescriptor socket, std::optional<net::TlsContext> tls);

  /// Closes idle connections, and the others as their requests end. False if some are left at the deadline.
  net::Task<bool> drain(net::Deadline deadline);

 private:
  class Session;

  net::Task<> run(FileDescriptor socket, std::optional<net::TlsContext> tls);
  net::Task<bool> await_input(Session& session, bool first, net::Deadline deadline) const;
  net::Task<bool> answer(Session& session, Error error);

  Handler& handler_;
  Timeouts timeouts_;
  Budget& connections_;
  Budget& memory_;
  Budget refusals_;
  bool draining_ = false;
  std::unordered_set<Exchange::Client*> clients_;
  net::TaskGroup sessions_;
};

}  // namespace semel::http
