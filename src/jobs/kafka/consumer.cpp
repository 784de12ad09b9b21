#include "jobs/kafka/consumer.hpp"

#include "jobs/kafka/offsets.hpp"

namespace semel::jobs::kafka {
namespace {

using Partitions = Owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;

constexpr const char* kMemberPart = "consumer";
constexpr Duration kBetweenTriesToJoin = 500ms;
/// Pausing throws away what has been fetched, so a worker that soon has room again is only waited for.
constexpr Duration kWaitBeforePausing = 1s;
/// Besides the sessions of dead members, which a group has to wait out.
constexpr Duration kTimeToBeAdmitted = 10s;
/// Short, since it holds up a shutdown.
constexpr Duration kTimeForBrokerToAnswer = 500ms;

Properties consumer_properties(const QueueUrl& url) {
  const Duration session = url.session_timeout;
  return {
      {"group.id", url.group},
      {"auto.offset.reset", "earliest"},
      // The library commits, in the background and before it gives up a partition, but only what `Offsets` allows.
      {"enable.auto.offset.store", "false"},
      {"auto.commit.interval.ms", "1000"},
      {"session.timeout.ms", std::to_string(session.count())},
      {"heartbeat.interval.ms", std::to_string((session / 6).count())},
      {"queued.max.messages.kbytes", "4096"},
  };
}

Message message_in(const rd_kafka_message_t& fetched) {
  Message message;
  message.add_to_body({static_cast<const char*>(fetched.payload), fetched.len});
  rd_kafka_headers_t* headers = nullptr;
  if (rd_kafka_message_headers(&fetched, &headers) != RD_KAFKA_RESP_ERR_NO_ERROR) return message;
  const char* name = nullptr;
  const void* value = nullptr;
  for (size_t at = 0, size = 0;
       rd_kafka_header_get_all(headers, at, &name, &value, &size) == RD_KAFKA_RESP_ERR_NO_ERROR; ++at) {
    message.add_header(name, {static_cast<const char*>(value), size});
  }
  return message;
}

}  // namespace

class TopicConsumer::Member final : Client {
 public:
  Member(const QueueUrl& url, size_t prefetch, TopicConsumer* owner, Mailbox& mailbox)
      : Client(url), prefetch_(prefetch), owner_(owner), mailbox_(mailbox) {}

  void run() {
    while (!mailbox_.stopping() && !join()) mailbox_.take_acknowledged(kBetweenTriesToJoin);
    while (!mailbox_.stopping()) {
      store_offsets(full() && !paused_ ? kWaitBeforePausing : 0s);
      set_paused(full());
      // Also while paused, or the group would throw this member out, and wait for it at each rebalance.
      const Owned<rd_kafka_message_t, rd_kafka_message_destroy> fetched(
          rd_kafka_consumer_poll(handle(), kPollTime.count()));
      if (fetched) pass_on(*fetched);
      watch_admission();
    }
    if (handle() != nullptr) rd_kafka_consumer_close(handle());
    assigned_.reset();
    close();
  }

 private:
  /// It does not log why the topic is out of reach, since the producer finds the same.
  bool join() {
    if (handle() == nullptr) report(open(RD_KAFKA_CONSUMER, consumer_properties(url())));
    if (handle() == nullptr || ensure_topic(kPartitions)) return false;
    rd_kafka_poll_set_consumer(handle());
    const Partitions topics(rd_kafka_topic_partition_list_new(1));
    rd_kafka_topic_partition_list_add(topics.get(), topic().c_str(), RD_KAFKA_PARTITION_UA);
    rd_kafka_subscribe(handle(), topics.get());
    outside_since_ = net::Clock::now();
    return true;
  }

  /// The library waits in silence for a group that has no coordinator, while publishing works.
  void watch_admission() {
    if (assigned_ || in_trouble_) return;
    if (connection_failed_) {
      // The time of an outage is not the group's fault.
      connection_failed_ = !broker_answers();
      outside_since_ = net::Clock::now();
    }
    if (net::Clock::now() < outside_since_ + kTimeToBeAdmitted + 3 * url().session_timeout) return;
    report(Trouble{"the consumer group " + url().group +
                   " does not admit this worker. Are there enough brokers for offsets.topic.replication.factor?"});
  }

  void on_connection_error() override { connection_failed_ = true; }

  bool broker_answers() {
    const rd_kafka_metadata_t* answer = nullptr;
    rd_kafka_metadata(handle(), 0, nullptr, &answer, kTimeForBrokerToAnswer.count());
    return Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy>(answer) != nullptr;
  }

  [[nodiscard]] bool full() const { return offsets_.open_count() >= prefetch_; }

  void pass_on(const rd_kafka_message_t& fetched) {
    if (fetched.err != RD_KAFKA_RESP_ERR_NO_ERROR) {
      // Outages are the producer's to log.
      if (Trouble trouble = trouble_with("consuming", fetched.err); fetched.err > 0 && trouble.refusal != 0) {
        report(std::move(trouble));
      }
      return;
    }
    if (in_trouble_) report(std::nullopt);
    Delivery delivery{message_in(fetched), offsets_.open({fetched.partition, fetched.offset})};
    mailbox_.post([owner = owner_, delivery = std::move(delivery)]() mutable { owner->deliver(std::move(delivery)); });
  }

  void store_offsets(Duration patience) {
    for (const uint64_t tag : mailbox_.take_acknowledged(patience)) {
      const std::optional<Offsets::Position> position = offsets_.acknowledge(tag);
      if (!position) continue;
      const Partitions list(rd_kafka_topic_partition_list_new(1));
      rd_kafka_topic_partition_list_add(list.get(), topic().c_str(), position->partition)->offset = position->offset;
      rd_kafka_offsets_store(handle(), list.get());
    }
  }

  void set_paused(bool paused) {
    if (std::exchange(paused_, paused) == paused || !assigned_) return;
    (paused ? rd_kafka_pause_partitions : rd_kafka_resume_partitions)(handle(), assigned_.get());
  }

  /// Each rebalance first takes all partitions away.
  void on_rebalance(bool assigned, rd_kafka_topic_partition_list_t* partitions) override {
    store_offsets(0s);
    // A partition would still be paused when it came back.
    set_paused(false);
    offsets_.forget();
    mailbox_.post([owner = owner_] { owner->drop_undelivered(); });
    assigned_.reset(assigned ? rd_kafka_topic_partition_list_copy(partitions) : nullptr);
    rd_kafka_assign(handle(), assigned_.get());
    outside_since_ = net::Clock::now();
    if (assigned && in_trouble_) report(std::nullopt);
  }

  void report(std::optional<Trouble> trouble) {
    in_trouble_ = trouble.has_value();
    mailbox_.post([owner = owner_, trouble = std::move(trouble)] { owner->log_.note(kMemberPart, trouble); });
  }

  size_t prefetch_;
  TopicConsumer* owner_;
  Mailbox& mailbox_;
  Offsets offsets_;
  /// Null while it is outside the group.
  Partitions assigned_;
  net::Deadline outside_since_;
  bool paused_ = false;
  bool in_trouble_ = false;
  bool connection_failed_ = false;
};

TopicConsumer::TopicConsumer(const QueueUrl& url, size_t prefetch, BrokerLog& log)
    : log_(log), thread_([this, url, prefetch](Mailbox& mailbox) { Member(url, prefetch, this, mailbox).run(); }) {}

}  // namespace semel::jobs::kafka
