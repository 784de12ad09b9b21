#pragma once

#include "jobs/amqp/connector.hpp"

namespace semel::jobs::amqp {

class QueueConsumer final : public Consumer {
 public:
  QueueConsumer(Connector& connector, size_t prefetch);

  void acknowledge(uint64_t tag) override;
  void stop() override;

 private:
  net::Task<> serve(Connection& connection, const std::string& queue);
  net::Task<> subscribe(Connection& connection, const std::string& queue) const;
  net::Task<> read_message(Connection& connection, uint64_t tag);

  BrokerLog& log_;
  uint16_t prefetch_;
  Connection* connection_ = nullptr;
  /// The broker counts each connection's deliveries from 1. These tags go on, so that an old one is never taken for a
  /// new one.
  uint64_t last_tag_ = 0;
  uint64_t delivered_earlier_ = 0;
  net::Task<> serving_;
};

}  // namespace semel::jobs::amqp
