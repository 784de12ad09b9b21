#pragma once

#include "jobs/broker.hpp"
#include "jobs/queue_url.hpp"

namespace semel::jobs {

/// RabbitMQ, on the calling thread's loop.
std::unique_ptr<Broker> open_amqp(QueueUrl url, const std::string& default_name, BrokerLog::Report report);

}  // namespace semel::jobs
