#pragma once

#include "jobs/kafka/client.hpp"
#include "jobs/kafka/client_thread.hpp"

namespace semel::jobs::kafka {

class TopicConsumer final : public Consumer {
 public:
  TopicConsumer(const QueueUrl& url, size_t prefetch, BrokerLog& log);

  void acknowledge(uint64_t tag) override { thread_.acknowledge(tag); }
  void stop() override { thread_.stop(); }

 private:
  /// Its part on the thread: a member of the consumer group.
  class Member;

  BrokerLog& log_;
  ClientThread thread_;
};

}  // namespace semel::jobs::kafka
