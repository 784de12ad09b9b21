#include "http/connection.hpp"

#include "base/text.hpp"

namespace semel::http {
namespace {

using enum net::Transfer::State;

constexpr size_t kLargeRead = 64 * kKiB;
constexpr size_t kSendSlice = 256 * kKiB;
constexpr Error kLateHead{Fault::timed_out, "the headers did not arrive in time"};

}  // namespace

Error Connection::receive() {
  const net::Transfer transfer = stream_.read(input_.room(read_size_));
  input_.commit(transfer.bytes);
  if (transfer.bytes == read_size_) read_size_ = kLargeRead;
  closed_cleanly_ = transfer.state == closed;
  if (transfer.state == closed) return {Fault::closed, "the connection was closed"};
  if (transfer.state == failed) return {Fault::closed, "the connection was reset"};
  return {};
}

net::Task<Error> Connection::read_head(std::string& text, net::Deadline deadline, Budget* memory) {
  std::optional<Reservation> held;
  while (true) {
    // Some clients send an empty line after a body (RFC 9112, 2.2).
    const bool skipped = input_.view().starts_with("\r\n");
    if (skipped) {
      while (input_.view().starts_with("\r\n")) input_.consume(2);
      scanner_ = HeadScanner();
    }
    const HeadScanner::Result found = scanner_.scan(input_.view());
    if (found.size > 0) {
      text = input_.view().substr(0, found.size);
      input_.consume(found.size);
    }
    if (found.size > 0 || found.error) co_return found.error;
    if (skipped && net::Clock::now() >= deadline) co_return kLateHead;
    if (memory != nullptr && !held) held.emplace(*memory);
    if (held && !held->resize(input_.size())) co_return Error{Fault::overloaded, "too many bytes are buffered"};
    const bool in_time = co_await stream_.readable(deadline);
    if (!in_time) co_return kLateHead;
    if (const Error error = receive()) co_return error;
  }
}

net::Task<Piece> Connection::read_body(net::Deadline deadline) {
  while (true) {
    const Piece piece = take_body();
    if (!piece.bytes.empty() || piece.last || piece.error) co_return piece;
    const bool in_time = co_await stream_.readable(deadline);
    if (!in_time) {
      co_return Piece{.error = {Fault::timed_out, "the body did not arrive in time"}};
    }
    if (const Error error = receive()) co_return closed_cleanly_ ? body_.end_of_input() : Piece{.error = error};
  }
}

void Connection::write_request_line(std::string_view method, std::string_view target) {
  output_.append(method, " ", target, " HTTP/1.1\r\n");
}

void Connection::write_status_line(int status, std::string_view reason) {
  output_.append("HTTP/1.1 ", Digits(static_cast<uint64_t>(status)).view(), " ", reason, "\r\n");
}

void Connection::write_headers(Headers headers) {
  for (const Header& header : headers) write_header(header.name, header.value);
}

void Connection::end_head(Framing framing, std::optional<uint64_t> length) {
  output_framing_ = framing;
  if (framing == Framing::chunked) {
    write_header("Transfer-Encoding", "chunked");
  } else if (length) {
    write_header("Content-Length", Digits(*length).view());
  }
  output_.append("\r\n");
}

void Connection::write_body(std::string_view bytes) {
  if (bytes.empty() || output_framing_ == Framing::no_body) return;
  if (output_framing_ == Framing::chunked) {
    output_.append(Digits(bytes.size(), 16).view(), "\r\n", bytes, "\r\n");
  } else {
    output_.append(bytes);
  }
}

void Connection::end_body() {
  if (output_framing_ == Framing::chunked) output_.append("0\r\n\r\n");
}

net::Task<bool> Connection::flush(Duration patience) {
  while (!output_.empty()) {
    const net::Transfer transfer = stream_.write(output_.view());
    output_.consume(transfer.bytes);
    if (transfer.state == moved) continue;
    if (transfer.state != would_block) co_return false;
    const bool in_time = co_await stream_.writable(net::after(patience));
    if (!in_time) co_return false;
  }
  co_return true;
}

net::Task<bool> Connection::send_body(std::string_view bytes, bool last, Duration patience) {
  for (; bytes.size() > kSendSlice; bytes.remove_prefix(kSendSlice)) {
    write_body(bytes.substr(0, kSendSlice));
    const bool sent = co_await flush(patience);
    if (!sent) co_return false;
  }
  write_body(bytes);
  if (last) end_body();
  co_return co_await flush(patience);
}

void Connection::become_tunnel() {
  expect_body(Framing::until_close, 0);
  output_framing_ = Framing::until_close;
}

void Connection::abort() {
  output_ = Buffer();
  stream_.abort();
}

void Connection::rest() {
  input_.shrink_to(usual_size_);
  output_.shrink_to(usual_size_);
  read_size_ = usual_size_;
}

}  // namespace semel::http
