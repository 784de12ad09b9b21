#include "jobs/amqp/consumer.hpp"

namespace semel::jobs::amqp {
namespace {

constexpr const char* kConsumerPart = "consumer";

}  // namespace

QueueConsumer::QueueConsumer(Connector& connector, size_t prefetch)
    : log_(connector.log()),
      prefetch_(static_cast<uint16_t>(prefetch)),
      serving_(connector.keep_connected(kConsumerPart, "", std::bind_front(&QueueConsumer::serve, this))) {}

void QueueConsumer::acknowledge(uint64_t tag) {
  if (connection_ == nullptr || tag <= delivered_earlier_) return;
  connection_->send(AMQP_BASIC_ACK_METHOD, amqp_basic_ack_t{tag - delivered_earlier_, 0});
}

void QueueConsumer::stop() {
  connection_ = nullptr;
  serving_ = {};
}

net::Task<> QueueConsumer::serve(Connection& connection, const std::string& queue) {
  co_await subscribe(connection, queue);
  if (connection.broken()) co_return;
  log_.relief(kConsumerPart);
  connection_ = &connection;
  delivered_earlier_ = last_tag_;
  while (!connection.broken()) {
    const Frame frame = co_await connection.next();
    if (frame.method == AMQP_BASIC_CANCEL_METHOD) connection.close({"the queue " + queue + " has been deleted"});
    if (frame.method != AMQP_BASIC_DELIVER_METHOD) continue;
    last_tag_ = delivered_earlier_ + frame.as<amqp_basic_deliver_t>().delivery_tag;
    co_await read_message(connection, last_tag_);
  }
  connection_ = nullptr;
  drop_undelivered();
}

net::Task<> QueueConsumer::subscribe(Connection& connection, const std::string& queue) const {
  connection.send(AMQP_BASIC_QOS_METHOD, amqp_basic_qos_t{0, prefetch_, 0});
  co_await connection.expect(AMQP_BASIC_QOS_OK_METHOD);
  amqp_basic_consume_t consume{};
  consume.queue = bytes_of(queue);
  consume.consumer_tag = bytes_of("semel");
  connection.send(AMQP_BASIC_CONSUME_METHOD, consume);
  co_await connection.expect(AMQP_BASIC_CONSUME_OK_METHOD);
}

net::Task<> QueueConsumer::read_message(Connection& connection, uint64_t tag) {
  Delivery delivery{{}, tag};
  const Frame header = co_await connection.next();
  if (header.type != AMQP_FRAME_HEADER) connection.close({"it sent a message with no header"});
  if (connection.broken()) co_return;
  copy_headers(header, delivery.message);
  for (uint64_t read = 0; read < header.body_size;) {
    const Frame piece = co_await connection.next();
    if (piece.type != AMQP_FRAME_BODY) connection.close({"it sent a part of a message"});
    if (connection.broken()) co_return;
    delivery.message.add_to_body(piece.body);
    read += piece.body.size();
  }
  deliver(std::move(delivery));
}

}  // namespace semel::jobs::amqp
