#include "gateway/tunnel.hpp"

namespace semel::gateway {
namespace {

struct Silence {
  Duration longest;
  net::Deadline too_long_at;
};

net::Task<> relay(http::Connection& from, http::Connection& to, Silence& silence) {
  http::Piece piece = from.take_body();
  while (!piece.error) {
    const bool sent = co_await to.send_body(piece.bytes, false, silence.longest);
    if (!sent) break;
    if (piece.last) co_return to.stream().close_output();
    silence.too_long_at = net::after(silence.longest);
    from.rest();
    to.rest();
    do {
      piece = co_await from.read_body(silence.too_long_at);
    } while (piece.error.fault == http::Fault::timed_out && net::Clock::now() < silence.too_long_at);
  }
  from.abort();
  to.abort();
}

}  // namespace

net::Task<> tunnel(http::Exchange& exchange, http::Link& link, Duration longest_silence) {
  exchange.switch_to_websocket(link.response.reason, link.response.end_to_end);
  link.become_tunnel();
  Silence silence{longest_silence, net::after(longest_silence)};
  net::Task<> down = relay(link, exchange.connection(), silence);
  net::Task<> up = relay(exchange.connection(), link, silence);
  co_await down;
  co_await up;
  exchange.end();
}

}  // namespace semel::gateway
