// Ships each order once, however often RabbitMQ delivers it: library-consumer AMQP_URL QUEUE REDIS_URL
// A message's `message_id` is its key. Give the queue a dead-letter exchange, or what is set aside is lost.
#include <iostream>
#include <thread>

#include <amqp.h>
#include <amqp_tcp_socket.h>
#include <semel/guard.hpp>

namespace {

using namespace std::chrono_literals;

constexpr amqp_channel_t kChannel = 1;
constexpr uint16_t kPrefetch = 16;
constexpr auto kPauseBeforeRequeue = 200ms;

std::string_view text_of(amqp_bytes_t bytes) { return {static_cast<const char*>(bytes.bytes), bytes.len}; }

void expect(bool success, const std::string& what) {
  if (!success) throw std::runtime_error("RabbitMQ: cannot " + what);
}

void expect(amqp_rpc_reply_t reply, const std::string& what) { expect(reply.reply_type == AMQP_RESPONSE_NORMAL, what); }

void subscribe(amqp_connection_state_t link, std::string url, const char* queue) {
  amqp_connection_info server{};
  expect(amqp_parse_url(url.data(), &server) == AMQP_STATUS_OK && server.ssl == 0, "use that URL. Give an amqp:// one");
  expect(amqp_socket_open(amqp_tcp_socket_new(link), server.host, server.port) == AMQP_STATUS_OK, "connect");
  expect(amqp_login(link, server.vhost, 0, AMQP_DEFAULT_FRAME_SIZE, 0, AMQP_SASL_METHOD_PLAIN, server.user,
                    server.password),
         "log in");
  expect(amqp_channel_open(link, kChannel) != nullptr, "open a channel");
  expect(amqp_basic_qos(link, kChannel, 0, kPrefetch, 0) != nullptr, "set the prefetch count");
  expect(amqp_basic_consume(link, kChannel, amqp_cstring_bytes(queue), amqp_empty_bytes, 0, 0, 0, amqp_empty_table) !=
             nullptr,
         "consume that queue");
}

/// The business logic. It knows nothing of duplicates.
semel::Returned ship(std::string_view order) {
  if (order.empty()) return semel::Declined("the order is empty");
  std::cout << "shipped " << order << '\n';
  return "shipped";
}

void consume(amqp_connection_state_t link, const amqp_envelope_t& delivery, const semel::Guard& guard) {
  const amqp_basic_properties_t& properties = delivery.message.properties;
  const bool has_id = (properties._flags & AMQP_BASIC_MESSAGE_ID_FLAG) != 0;
  const semel::Message message{"shipping", has_id ? text_of(properties.message_id) : "",
                               text_of(delivery.message.body)};

  const semel::Result result =
      guard.run(message, [&](const std::string& /*attempt*/) { return ship(message.payload); });

  if (result.done()) {
    expect(amqp_basic_ack(link, kChannel, delivery.delivery_tag, 0) == AMQP_STATUS_OK, "acknowledge");
    return;
  }
  const bool again = result.status == semel::Result::Status::try_later;
  std::cout << (again ? "put back: " : "set aside: ") << result.value << '\n';
  if (again) std::this_thread::sleep_for(kPauseBeforeRequeue);
  expect(amqp_basic_reject(link, kChannel, delivery.delivery_tag, again ? 1 : 0) == AMQP_STATUS_OK, "reject");
}

}  // namespace

int main(int count, char** words) try {
  if (count != 4) throw std::invalid_argument("usage: library-consumer AMQP_URL QUEUE REDIS_URL");
  std::cout << std::unitbuf;
  const semel::Guard guard(semel::redis_store(words[3]), {.ttl = std::chrono::days(7)});

  const std::unique_ptr<amqp_connection_state_t_, int (*)(amqp_connection_state_t)> link(amqp_new_connection(),
                                                                                         amqp_destroy_connection);
  subscribe(link.get(), words[1], words[2]);
  while (true) {
    amqp_envelope_t delivery{};
    amqp_maybe_release_buffers(link.get());
    expect(amqp_consume_message(link.get(), &delivery, nullptr, 0), "get the next message");
    consume(link.get(), delivery, guard);
    amqp_destroy_envelope(&delivery);
  }
} catch (const std::exception& error) {
  // What was not acknowledged is delivered again, so a restart loses nothing.
  std::cerr << error.what() << '\n';
  return 1;
}
