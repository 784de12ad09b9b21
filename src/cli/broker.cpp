#include "cli/broker.hpp"

#include "jobs/amqp/amqp_broker.hpp"
#include "jobs/kafka/kafka_broker.hpp"

namespace semel::cli {

std::unique_ptr<jobs::Broker> open_broker(const config::Settings& settings, telemetry::Log& log) {
  if (settings.jobs.queue.empty()) return nullptr;
  jobs::QueueUrl url = jobs::parse_queue_url(settings.jobs.queue);
  const auto report = [&log, name = url.name](jobs::BrokerLog::Level level, std::string_view news) {
    constexpr std::array kLevels{telemetry::Level::info, telemetry::Level::warn, telemetry::Level::error};
    log.write(kLevels[static_cast<size_t>(level)], news, {{"queue", name}});
  };
  const auto open = url.kind == jobs::QueueUrl::Kind::amqp ? jobs::open_amqp : jobs::open_kafka;
  return open(std::move(url), jobs::default_queue_name(settings.rules.space), report);
}

}  // namespace semel::cli
