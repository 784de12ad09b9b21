// A sample payments API. It knows nothing of idempotency keys: a repeated POST charges again.
// It does keep what became of each of Semel's attempts, so that Semel can ask after a crash.

#include <charconv>
#include <cstdint>
#include <functional>
#include <iostream>
#include <limits>
#include <optional>
#include <string_view>
#include <thread>
#include <utility>

#include <httplib.h>
#include <sys/socket.h>

#include "hold.hpp"
#include "ledger.hpp"
#include "routes.hpp"

namespace {

constexpr const char* kHost = "127.0.0.1";
constexpr std::uint16_t kDefaultPort = 3000;
constexpr int kIdleSeconds = 120;

// cpp-httplib gives a connection a thread for as long as it is open, so a gateway's idle connections would use up a
// fixed pool. The threads are never joined: the server runs until a signal ends the process.
class ThreadPerConnection : public httplib::TaskQueue {
 public:
  void enqueue(std::function<void()> serve) override { std::thread(std::move(serve)).detach(); }
  void shutdown() override {}
};

std::optional<std::uint16_t> parse_port(std::string_view text) {
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), port);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return port;
}

// Returns the port that was bound.
std::optional<int> open_port(httplib::Server& server, int port) {
  int listener = -1;
  // In place of cpp-httplib's SO_REUSEPORT, which would let two ledgers share a port unnoticed.
  server.set_socket_options([&listener](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    listener = socket;
  });
  if (port == 0) {
    port = server.bind_to_any_port(kHost);
  } else if (!server.bind_to_port(kHost, port)) {
    port = -1;
  }
  server.set_socket_options(nullptr);
  // cpp-httplib listens with a backlog of 5, which drops connections that arrive in a burst.
  if (port < 0 || listen(listener, SOMAXCONN) != 0) return std::nullopt;
  return port;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::optional<std::uint16_t> wanted = argc > 1 ? parse_port(argv[1]) : kDefaultPort;
  if (argc > 2 || !wanted) {
    std::cerr << "usage: payments-api [PORT]\nThe default is " << kDefaultPort << ", and 0 takes a free port.\n";
    return 2;
  }

  payments::Ledger ledger;
  payments::Attempts attempts;
  payments::Hold hold;
  httplib::Server server;
  payments::add_routes(server, ledger, attempts, hold);
  server.new_task_queue = [] { return new ThreadPerConnection; };
  server.set_tcp_nodelay(true);
  server.set_keep_alive_timeout(kIdleSeconds);
  server.set_keep_alive_max_count(std::numeric_limits<int>::max());

  const std::optional<int> port = open_port(server, *wanted);
  if (!port) {
    std::cerr << "payments-api: cannot listen on " << kHost << ':' << *wanted << "; try another port, or 0\n";
    return 1;
  }
  std::cout << "payments-api listening on http://" << kHost << ':' << *port << '\n' << std::flush;
  return server.listen_after_bind() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "payments-api: " << error.what() << '\n';
  return 1;
}
