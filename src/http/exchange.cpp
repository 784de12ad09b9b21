#include "http/exchange.hpp"

namespace semel::http {

Piece Exchange::take_body() {
  body_asked_for_ = true;
  return connection().take_body();
}

net::Task<Piece> Exchange::read_body(net::Deadline deadline) {
  body_asked_for_ = true;
  if (request().expects_continue && status_ == 0 && !std::exchange(told_to_continue_, true)) {
    write_interim(100, "Continue", {});
    co_await flush();
  }
  co_return co_await connection().read_body(deadline);
}

void Exchange::write_interim(int status, std::string_view reason, Headers headers) {
  if (request().http_1_0) return;
  connection().write_status_line(status, reason);
  connection().write_headers(headers);
  connection().end_head(Framing::no_body);
}

void Exchange::write_head(int status, std::string_view reason, Headers headers, std::optional<uint64_t> length) {
  status_ = status;
  Framing framing = request().http_1_0 ? Framing::until_close : Framing::chunked;
  if (length) framing = Framing::length;
  if (request().method == "HEAD" || !status_has_body(status)) framing = Framing::no_body;
  if (status == 204) length.reset();

  // The next request can be found only behind the whole body of this one.
  if (keep_alive_ && !body_asked_for_) connection().take_body();
  keep_alive_ =
      keep_alive_ && request().keep_alive && connection().body_done() && !draining_ && framing != Framing::until_close;

  connection().write_status_line(status, reason);
  connection().write_headers(headers);
  if (!keep_alive_) {
    connection().write_header("Connection", "close");
  } else if (request().http_1_0) {
    connection().write_header("Connection", "keep-alive");
  }
  connection().end_head(framing, length);
}

void Exchange::end() {
  connection().end_body();
  ended_ = true;
}

net::Task<bool> Exchange::send_body(std::string_view bytes, bool last) {
  const bool sent = co_await connection().send_body(bytes, last, patience_);
  ended_ = sent && last;
  co_return sent;
}

void Exchange::switch_to_websocket(std::string_view reason, Headers headers) {
  status_ = 101;
  keep_alive_ = false;
  client_.phase = Client::Phase::tunnel;
  connection().write_status_line(status_, reason);
  connection().write_headers(headers);
  connection().write_header("Connection", "Upgrade");
  connection().write_header("Upgrade", "websocket");
  connection().end_head(Framing::no_body);
  connection().become_tunnel();
  if (draining_) connection().stream().abort();
}

}  // namespace semel::http
