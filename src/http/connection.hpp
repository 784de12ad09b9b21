#pragma once

#include "base/buffer.hpp"
#include "http/body_decoder.hpp"
#include "http/budget.hpp"
#include "net/stream.hpp"

namespace semel::http {

/// One HTTP/1.1 connection, at either end: it reads heads and bodies, and frames what it writes afresh. One task may
/// read while others write.
class Connection : Pinned {
 public:
  /// Buffers of up to `usual_size` are kept between messages.
  Connection(FileDescriptor socket, size_t usual_size) : stream_(std::move(socket)), usual_size_(usual_size) {}

  net::Stream& stream() { return stream_; }

  /// Adds to the input what the socket has now, which may be nothing.
  Error receive();
  [[nodiscard]] bool has_input() const { return !input_.empty(); }

  /// Reads the text of a head. After a time-out it can be called again. An unfinished head counts against `memory`.
  net::Task<Error> read_head(std::string& text, net::Deadline deadline, Budget* memory = nullptr);

  void expect_body(Framing framing, uint64_t length) { body_ = BodyDecoder(framing, length); }
  [[nodiscard]] bool body_done() const { return body_.done(); }

  /// The part of the body that has already arrived.
  Piece take_body() { return body_.decode(input_); }

  /// Waits for a piece that has bytes, is the last, or is an error. After a time-out it can be called again.
  net::Task<Piece> read_body(net::Deadline deadline);

  // These only queue output.
  void write_request_line(std::string_view method, std::string_view target);
  void write_status_line(int status, std::string_view reason);
  void write_header(std::string_view name, std::string_view value) { output_.append(name, ": ", value, "\r\n"); }
  void write_headers(Headers headers);
  /// Ends the head with the header that `framing` needs. With `no_body`, a length is only declared.
  void end_head(Framing framing, std::optional<uint64_t> length = std::nullopt);
  void write_body(std::string_view bytes);
  void end_body();

  [[nodiscard]] size_t backlog() const { return output_.size(); }

  /// Sends the queued output. False if the peer is gone, or takes nothing for `patience`.
  net::Task<bool> flush(Duration patience);

  /// Writes and flushes in slices, so that a large body is never copied whole. With `last`, ends the body too.
  net::Task<bool> send_body(std::string_view bytes, bool last, Duration patience);

  /// Whether the peer would take a close for the end of the body that is being written.
  [[nodiscard]] bool close_ends_body() const { return output_framing_ == Framing::until_close; }

  /// From now on, each direction is one body without framing.
  void become_tunnel();

  /// Drops the queued output, and resets the connection.
  void abort();

  /// Frees large buffers while the connection waits for its next use.
  void rest();

 private:
  net::Stream stream_;
  Buffer input_;
  Buffer output_;
  size_t usual_size_;
  size_t read_size_ = usual_size_;
  HeadScanner scanner_;
  BodyDecoder body_;
  Framing output_framing_ = Framing::until_close;
  bool closed_cleanly_ = false;
};

}  // namespace semel::http
