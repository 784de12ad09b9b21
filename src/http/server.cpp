#include "http/server.hpp"

namespace semel::http {
namespace {

using Phase = Exchange::Client::Phase;

// Small, since most clients are idle at any moment.
constexpr size_t kUsualBufferBytes = 2560;
constexpr size_t kLargestHeadKeptForReuse = 2 * kKiB;
constexpr Duration kLingerSilence = 1s;
constexpr Duration kLingerLimit = 30s;

/// Closing with unread input sends a reset, which can destroy the answer before the client has read it.
net::Task<> close_gently(Connection& connection) {
  connection.stream().close_output();
  connection.expect_body(Framing::until_close, 0);
  const net::Deadline limit = net::after(kLingerLimit);
  for (Piece piece; !piece.last && !piece.error && net::Clock::now() < limit;) {
    piece = co_await connection.read_body(net::after(kLingerSilence));
  }
}

/// Leaves nothing of one request for the next, or for an idle connection to hold.
void forget(Request& request) {
  request.method = request.target = {};
  request.headers.clear();
  if (request.text.capacity() <= kLargestHeadKeptForReuse) return;
  std::string().swap(request.text);
  request.headers.shrink_to_fit();
  std::vector<Header>().swap(request.end_to_end);
}

}  // namespace

class Server::Session : semel::Pinned {
 public:
  Session(Server& server, const net::Address& address, FileDescriptor socket, bool secure)
      : client{Connection(std::move(socket), kUsualBufferBytes), {address, address.host_port().host, secure}},
        server_(server) {
    server_.clients_.insert(&client);
  }
  ~Session() { server_.clients_.erase(&client); }

  Exchange::Client client;

 private:
  Server& server_;
};

void Server::serve(FileDescriptor socket, std::optional<net::TlsContext> tls) {
  sessions_.spawn(run(std::move(socket), std::move(tls)));
}

net::Task<bool> Server::drain(net::Deadline deadline) {
  draining_ = true;
  for (Exchange::Client* client : clients_) {
    if (client->phase == Phase::idle) client->connection.stream().interrupt_read();
    if (client->phase == Phase::tunnel) client->connection.stream().abort();
  }
  return sessions_.join(deadline);
}

net::Task<> Server::run(FileDescriptor socket, std::optional<net::TlsContext> tls) {
  Reservation place(connections_);
  Reservation refusal(refusals_);
  const bool admitted = place.resize(1);
  if (!admitted && !refusal.resize(1)) co_return;

  const net::Address address = net::Address::peer(socket.get());
  Session session(*this, address, std::move(socket), tls.has_value());
  Connection& connection = session.client.connection;
  Request& request = session.client.request;

  net::Deadline deadline = net::after(timeouts_.header);
  if (tls) {
    const std::string failure = co_await connection.stream().accept_tls(*tls, deadline);
    if (!failure.empty()) co_return;
  }
  if (!admitted) {
    const Error full{Fault::overloaded, "too many connections are open"};
    co_await answer(session, full);
    co_return;
  }

  for (bool first = true;; first = false) {
    while (!connection.has_input()) {
      const bool open = co_await await_input(session, first, deadline);
      if (!open) co_return;
    }
    co_await net::yield();
    if (!first) deadline = net::after(timeouts_.header);
    Error error = co_await connection.read_head(request.text, deadline, &memory_);
    if (error.fault == Fault::closed || (error && !connection.has_input())) co_return;
    if (!error) error = parse_request(request);
    const bool reusable = co_await answer(session, error);
    if (!reusable) co_return;
    forget(request);
    deadline = net::after(timeouts_.idle);
  }
}

/// False if the connection is to be closed instead.
net::Task<bool> Server::await_input(Session& session, bool first, net::Deadline deadline) const {
  Connection& connection = session.client.connection;
  connection.rest();
  if (!draining_) {
    session.client.phase = Phase::idle;
    const bool in_time = co_await connection.stream().readable(deadline);
    session.client.phase = Phase::request;
    if (!in_time) co_return false;
  }
  if (connection.receive()) co_return false;
  if (connection.has_input() || !draining_) co_return true;
  // A client that has only just connected has its request on the way.
  if (first) co_await connection.stream().readable(net::after(kLingerSilence));
  co_return !connection.receive() && connection.has_input();
}

/// Whether the connection can take another request.
net::Task<bool> Server::answer(Session& session, Error error) {
  Connection& connection = session.client.connection;
  const Request& request = session.client.request;
  Exchange exchange(session.client, timeouts_.body, draining_);
  if (error) {
    exchange.close_after_answer();
    handler_.refuse(exchange, error);
  } else {
    connection.expect_body(request.framing, request.content_length.value_or(0));
    co_await handler_.handle(exchange);
  }

  bool sent = exchange.ended();
  if (sent && connection.backlog() > 0) {
    co_await net::yield();
    sent = co_await exchange.flush();
  }
  if (sent && exchange.keep_alive()) co_return true;
  if (sent) {
    co_await close_gently(connection);
  } else if (connection.backlog() > 0 || connection.close_ends_body()) {
    connection.abort();
  }
  co_return false;
}

}  // namespace semel::http
