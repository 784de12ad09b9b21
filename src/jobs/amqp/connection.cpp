#include "jobs/amqp/connection.hpp"

namespace semel::jobs::amqp {
namespace {

using enum net::Transfer::State;

constexpr std::string_view kProtocolHeader{"AMQP\0\0\x09\x01", 8};
constexpr size_t kReadBytes = 16 * kKiB;
constexpr Duration kReplyTimeout = 10s;
constexpr const char* kClosed = "the connection was closed";

template <class Close>
Trouble trouble_in(const Close& close) {
  const bool passes = close.reply_code == AMQP_CONNECTION_FORCED || close.reply_code == AMQP_INTERNAL_ERROR;
  return {"it said: " + std::string(text_of(close.reply_text)), passes ? 0 : close.reply_code};
}

}  // namespace

/// It does not wait for the broker, which may hang. At worst some messages are delivered again.
Connection::~Connection() {
  if (heartbeat_ == 0s) return;
  send(AMQP_CONNECTION_CLOSE_METHOD, amqp_connection_close_t{AMQP_REPLY_SUCCESS, bytes_of(""), 0, 0});
  stream_.write(output_.view());
}

void Connection::start(Duration heartbeat) {
  heartbeat_ = heartbeat;
  output_.append(kProtocolHeader);
  sending_ = send_all();
}

void Connection::publish(std::string_view queue, const Message& message) {
  amqp_basic_publish_t publish{};
  publish.exchange = bytes_of("");
  publish.routing_key = bytes_of(queue);
  publish.mandatory = 1;
  send(AMQP_BASIC_PUBLISH_METHOD, publish);
  codec_.write_content(output_, message);
}

net::Task<Frame> Connection::next(net::Deadline deadline) {
  while (!broken()) {
    const std::optional<Frame> frame = codec_.read(input_);
    if (!frame) {
      close({"it does not speak AMQP 0-9-1 on that port", AMQP_FRAME_ERROR});
    } else if (frame->type == 0) {
      co_await read_more(deadline);
    } else {
      close_if_told(*frame);
      if (!broken() && frame->type != AMQP_FRAME_HEARTBEAT) co_return *frame;
    }
  }
  co_return Frame();
}

net::Task<Frame> Connection::expect(amqp_method_number_t method) {
  const Frame frame = co_await next(net::after(kReplyTimeout));
  if (frame.method == method) co_return frame;
  close({"it answered out of turn"});
  co_return Frame();
}

void Connection::close(Trouble why) {
  if (broken()) return;
  failure_ = std::move(why);
  stream_.interrupt_read();
}

void Connection::close_if_told(const Frame& frame) {
  if (frame.method == AMQP_CONNECTION_CLOSE_METHOD) close(trouble_in(frame.as<amqp_connection_close_t>()));
  if (frame.method == AMQP_CHANNEL_CLOSE_METHOD) close(trouble_in(frame.as<amqp_channel_close_t>()));
}

net::Task<> Connection::read_more(net::Deadline deadline) {
  const bool readable = co_await stream_.readable(std::min(deadline, net::after(2 * heartbeat_)));
  if (!readable) {
    close({"it did not answer in time"});
    co_return;
  }
  const net::Transfer transfer = stream_.read(input_.room(kReadBytes));
  input_.commit(transfer.bytes);
  if (transfer.state == closed || transfer.state == failed) close({kClosed});
}

net::Task<> Connection::send_all() {
  while (!broken()) {
    if (output_.empty()) {
      const bool queued = co_await queued_.wait(net::after(heartbeat_ / 2));
      if (!queued) Codec::write_heartbeat(output_);
      continue;
    }
    const net::Transfer transfer = stream_.write(output_.view());
    output_.consume(transfer.bytes);
    if (transfer.state == would_block) {
      co_await stream_.writable(net::kNever);
    } else if (transfer.state != moved) {
      close({kClosed});
    }
  }
}

}  // namespace semel::jobs::amqp
