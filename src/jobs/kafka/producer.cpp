#include "jobs/kafka/producer.hpp"

#include <bit>

namespace semel::jobs::kafka {
namespace {

constexpr Duration kBetweenChecks = 5s;
constexpr Duration kBetweenChecksInTrouble = 500ms;
/// While messages fail they keep being sent. So this long a silence means that another relay got them through.
constexpr Duration kUntilFailuresAreOver = 30s;

Properties producer_properties() {
  return {
      {"acks", "all"},
      {"linger.ms", "1"},
      // Messages have no key, and each goes to any partition. So one that is published again can reach another worker.
      {"sticky.partitioning.linger.ms", "0"},
      // The relay tries again anyway, and after a few tries the error is the broker's own, and no time-out.
      {"retries", "5"},
      {"message.timeout.ms", std::to_string((kPublishTimeout / 2).count())},
      {"queue.buffering.max.messages", "10000"},
  };
}

}  // namespace

class TopicProducer::Watcher final : Client {
 public:
  Watcher(const QueueUrl& url, TopicProducer* owner, Mailbox& mailbox)
      : Client(url), owner_(owner), mailbox_(mailbox) {}

  void run(int partitions) {
    while (!mailbox_.stopping()) {
      if (net::Clock::now() >= check_at_) check(partitions);
      if (handle() == nullptr) {
        mailbox_.take_acknowledged(kPollTime);
      } else {
        rd_kafka_poll(handle(), kPollTime.count());
      }
    }
    close();
  }

 private:
  void check(int partitions) {
    std::optional<Trouble> trouble;
    if (handle() == nullptr) trouble = open(RD_KAFKA_PRODUCER, producer_properties());
    if (!trouble) trouble = ensure_topic(partitions);
    check_at_ = net::after(trouble ? kBetweenChecksInTrouble : kBetweenChecks);
    mailbox_.post([owner = owner_, producer = handle(), trouble] { owner->note_state(producer, trouble); });
  }

  /// Brokers also close idle connections, so only a check tells whether it is an outage.
  void on_connection_error() override { check_at_ = std::min(check_at_, net::after(kPollTime)); }

  void on_delivery(const rd_kafka_message_t& message) override {
    std::optional<Trouble> trouble;
    if (message.err != RD_KAFKA_RESP_ERR_NO_ERROR) {
      trouble = trouble_with("publishing to", message.err);
      on_connection_error();
    }
    const auto number = std::bit_cast<uintptr_t>(message._private);
    mailbox_.post([owner = owner_, number, trouble] { owner->note_delivery(number, trouble); });
  }

  TopicProducer* owner_;
  Mailbox& mailbox_;
  net::Deadline check_at_;
};

TopicProducer::TopicProducer(const QueueUrl& url, int partitions, BrokerLog& log)
    : log_(log),
      topic_(url.queue),
      thread_([this, url, partitions](Mailbox& mailbox) { Watcher(url, this, mailbox).run(partitions); }) {}

/// This call only adds to a queue, and so can be made on the loop.
bool TopicProducer::send(const Message& message, uint64_t number) {
  Owned<rd_kafka_headers_t, rd_kafka_headers_destroy> headers(rd_kafka_headers_new(message.headers.size()));
  for (const auto& [name, value] : message.headers) {
    rd_kafka_header_add(headers.get(), name.data(), std::ssize(name), value.data(), std::ssize(value));
  }
  const std::array<rd_kafka_vu_t, 5> parts{{
      {RD_KAFKA_VTYPE_TOPIC, {.cstr = topic_.c_str()}},
      {RD_KAFKA_VTYPE_MSGFLAGS, {.i = RD_KAFKA_MSG_F_COPY}},
      {RD_KAFKA_VTYPE_VALUE, {.mem = {const_cast<char*>(message.body.data()), message.body.size()}}},
      {RD_KAFKA_VTYPE_HEADERS, {.headers = headers.get()}},
      {RD_KAFKA_VTYPE_OPAQUE, {.ptr = std::bit_cast<void*>(uintptr_t{number})}},
  }};
  const Owned<rd_kafka_error_t, rd_kafka_error_destroy> error(rd_kafka_produceva(handle_, parts.data(), parts.size()));
  if (error) {
    log_.trouble("messages to " + topic_, {rd_kafka_error_string(error.get())});
    return false;
  }
  std::ignore = headers.release();  // The message owns them now.
  return true;
}

void TopicProducer::note_state(rd_kafka_t* handle, const std::optional<Trouble>& trouble) {
  handle_ = trouble ? nullptr : handle;
  log_.note("producer of " + topic_, trouble);
  if (!trouble && net::Clock::now() >= failed_at_ + kUntilFailuresAreOver) log_.relief("messages to " + topic_);
}

void TopicProducer::note_delivery(uint64_t number, const std::optional<Trouble>& trouble) {
  settle(number, number, !trouble);
  if (trouble) failed_at_ = net::Clock::now();
  log_.note("messages to " + topic_, trouble);
}

}  // namespace semel::jobs::kafka
