#pragma once

#include "http/connection.hpp"

namespace semel::http {

struct Peer {
  net::Address address;
  std::string ip;
  bool secure = false;
};

/// One request and its answer, as a handler sees them. Writing only queues: what the handler does not flush, the
/// server does when the handler returns. An answer that was begun and not ended is visibly cut off.
class Exchange : Pinned {
 public:
  /// What lasts from one request on a connection to the next.
  struct Client {
    enum class Phase : uint8_t { idle, request, tunnel };

    Connection connection;
    Peer peer;
    Request request = Request();
    Phase phase = Phase::request;
  };

  Exchange(Client& client, Duration patience, const bool& draining)
      : client_(client), patience_(patience), draining_(draining) {}

  [[nodiscard]] const Request& request() const { return client_.request; }
  [[nodiscard]] const Peer& peer() const { return client_.peer; }
  Connection& connection() { return client_.connection; }

  /// How long a client may be silent in the middle of a body, or take nothing of an answer.
  [[nodiscard]] Duration patience() const { return patience_; }

  /// The part of the body that has already arrived.
  Piece take_body();

  /// Tells a client that is waiting for `100 Continue` to go ahead.
  net::Task<Piece> read_body(net::Deadline deadline);

  void write_interim(int status, std::string_view reason, Headers headers);
  /// With no `length`, the body is as long as what is written before `end`.
  void write_head(int status, std::string_view reason, Headers headers, std::optional<uint64_t> length);
  void write_body(std::string_view bytes) { connection().write_body(bytes); }
  void end();
  net::Task<bool> flush() { return connection().flush(patience_); }

  /// Writes and flushes. With `last`, ends the answer too.
  net::Task<bool> send_body(std::string_view bytes, bool last);

  /// Answers 101. From then on the connection is a tunnel, which a drain cuts.
  void switch_to_websocket(std::string_view reason, Headers headers);

  /// Call before `write_head`.
  void close_after_answer() { keep_alive_ = false; }

  /// The answer's status, or 0 before its head is written.
  [[nodiscard]] int status() const { return status_; }
  [[nodiscard]] bool ended() const { return ended_; }
  [[nodiscard]] bool keep_alive() const { return keep_alive_; }

 private:
  Client& client_;
  Duration patience_;
  const bool& draining_;
  int status_ = 0;
  bool body_asked_for_ = false;
  bool told_to_continue_ = false;
  bool ended_ = false;
  bool keep_alive_ = true;
};

}  // namespace semel::http
