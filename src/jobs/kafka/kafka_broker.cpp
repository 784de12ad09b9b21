#include "jobs/kafka/kafka_broker.hpp"

#include "jobs/kafka/consumer.hpp"
#include "jobs/kafka/producer.hpp"

namespace semel::jobs {
namespace {

class KafkaBroker final : public Broker {
 public:
  KafkaBroker(QueueUrl url, BrokerLog::Report report) : Broker(std::move(report)), url_(std::move(url)) {}

  std::unique_ptr<Publisher> publisher(std::string_view suffix) override {
    QueueUrl url = url_;
    url.queue += suffix;
    return std::make_unique<kafka::TopicProducer>(url, suffix.empty() ? kafka::kPartitions : 1, log());
  }

  std::unique_ptr<Consumer> consumer(size_t prefetch) override {
    return std::make_unique<kafka::TopicConsumer>(url_, prefetch, log());
  }

 private:
  QueueUrl url_;
};

}  // namespace

std::unique_ptr<Broker> open_kafka(QueueUrl url, const std::string& default_name, BrokerLog::Report report) {
  // Each namespace has a group of its own, so even on one topic none takes another's messages.
  if (url.group.empty()) url.group = url.queue.empty() ? default_name : default_name + "." + url.queue;
  if (url.queue.empty()) url.queue = default_name;
  return std::make_unique<KafkaBroker>(std::move(url), std::move(report));
}

}  // namespace semel::jobs
