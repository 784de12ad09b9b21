#pragma once

#include "jobs/kafka/client.hpp"
#include "jobs/kafka/client_thread.hpp"

namespace semel::jobs::kafka {

class TopicProducer final : public Publisher {
 public:
  /// With this many `partitions`, if it has to create the topic.
  TopicProducer(const QueueUrl& url, int partitions, BrokerLog& log);

  [[nodiscard]] bool ready() const override { return handle_ != nullptr; }

 private:
  /// Its part on the thread, which hears of deliveries and watches the brokers.
  class Watcher;

  bool send(const Message& message, uint64_t number) override;
  void note_state(rd_kafka_t* handle, const std::optional<Trouble>& trouble);
  void note_delivery(uint64_t number, const std::optional<Trouble>& trouble);

  BrokerLog& log_;
  std::string topic_;
  /// Null while there is trouble. The thread keeps it alive until it is stopped.
  rd_kafka_t* handle_ = nullptr;
  net::Deadline failed_at_;
  ClientThread thread_;
};

}  // namespace semel::jobs::kafka
