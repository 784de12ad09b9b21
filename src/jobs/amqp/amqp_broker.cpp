#include "jobs/amqp/amqp_broker.hpp"

#include "jobs/amqp/consumer.hpp"
#include "jobs/amqp/publisher.hpp"

namespace semel::jobs {
namespace {

/// Each publisher and consumer has a connection of its own. RabbitMQ stops reading from one that publishes while it is
/// short of memory or disk, and only acknowledgements can end that.
class AmqpBroker final : public Broker {
 public:
  AmqpBroker(QueueUrl url, const std::string& default_name, BrokerLog::Report report)
      : Broker(std::move(report)), connector_(std::move(url), default_name, log()) {}

  std::unique_ptr<Publisher> publisher(std::string_view suffix) override {
    return std::make_unique<amqp::QueuePublisher>(connector_, suffix);
  }

  std::unique_ptr<Consumer> consumer(size_t prefetch) override {
    return std::make_unique<amqp::QueueConsumer>(connector_, prefetch);
  }

 private:
  amqp::Connector connector_;
};

}  // namespace

std::unique_ptr<Broker> open_amqp(QueueUrl url, const std::string& default_name, BrokerLog::Report report) {
  return std::make_unique<AmqpBroker>(std::move(url), default_name, std::move(report));
}

}  // namespace semel::jobs
