#include "jobs/amqp/publisher.hpp"

namespace semel::jobs::amqp {

QueuePublisher::QueuePublisher(Connector& connector, std::string_view suffix)
    : log_(connector.log()),
      connecting_("publisher" + std::string(suffix)),
      publishing_("messages" + std::string(suffix)),
      serving_(
          connector.keep_connected(connecting_, std::string(suffix), std::bind_front(&QueuePublisher::serve, this))) {}

bool QueuePublisher::send(const Message& message, uint64_t /*number*/) {
  connection_->publish(queue_, message);
  return true;
}

/// A blocked connection is kept, since only there will the broker say when it takes messages again.
void QueuePublisher::note_timeout() {
  if (ready()) connection_->close({"it did not confirm a message in time"});
}

net::Task<> QueuePublisher::serve(Connection& connection, const std::string& queue) {
  connection.send(AMQP_CONFIRM_SELECT_METHOD, amqp_confirm_select_t{});
  co_await connection.expect(AMQP_CONFIRM_SELECT_OK_METHOD);
  if (connection.broken()) co_return;
  log_.relief(connecting_);
  connection_ = &connection;
  queue_ = queue;
  sent_earlier_ = last_number();
  blocked_ = false;
  while (!connection.broken()) {
    const Frame frame = co_await connection.next();
    hear(frame);
  }
  connection_ = nullptr;
  settle(0, last_number(), false);
  if (connection.failure().refusal == AMQP_ACCESS_REFUSED) log_.trouble(publishing_, connection.failure());
}

void QueuePublisher::hear(const Frame& frame) {
  switch (frame.method) {
    case AMQP_BASIC_ACK_METHOD:
      settle_tag(frame.as<amqp_basic_ack_t>().delivery_tag, frame.as<amqp_basic_ack_t>().multiple != 0, true);
      log_.relief(publishing_);
      break;
    case AMQP_BASIC_NACK_METHOD:
      settle_tag(frame.as<amqp_basic_nack_t>().delivery_tag, frame.as<amqp_basic_nack_t>().multiple != 0, false);
      log_.trouble(publishing_, {"the queue " + queue_ + " rejects messages. Is it full?", AMQP_RESOURCE_ERROR});
      break;
    // The broker goes on to confirm a message that it returns, and that must not be heard.
    case AMQP_BASIC_RETURN_METHOD: connection_->close({"the queue " + queue_ + " has been deleted"}); break;
    case AMQP_CONNECTION_BLOCKED_METHOD:
      blocked_ = true;
      log_.trouble(connecting_,
                   {"it blocks publishers: " + std::string(text_of(frame.as<amqp_connection_blocked_t>().reason))});
      break;
    case AMQP_CONNECTION_UNBLOCKED_METHOD:
      blocked_ = false;
      log_.relief(connecting_);
      break;
    default: break;
  }
}

void QueuePublisher::settle_tag(uint64_t tag, bool and_earlier, bool confirmed) {
  settle(and_earlier ? 0 : sent_earlier_ + tag, sent_earlier_ + tag, confirmed);
}

}  // namespace semel::jobs::amqp
