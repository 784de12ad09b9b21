#pragma once

#include "jobs/amqp/connector.hpp"

namespace semel::jobs::amqp {

class QueuePublisher final : public Publisher {
 public:
  QueuePublisher(Connector& connector, std::string_view suffix);

  [[nodiscard]] bool ready() const override { return connection_ != nullptr && !connection_->broken() && !blocked_; }

 private:
  bool send(const Message& message, uint64_t number) override;
  void note_timeout() override;
  net::Task<> serve(Connection& connection, const std::string& queue);
  void hear(const Frame& frame);
  void settle_tag(uint64_t tag, bool and_earlier, bool confirmed);

  BrokerLog& log_;
  /// For the log. The troubles of messages end with a confirmed one, and not with a new connection.
  std::string connecting_;
  std::string publishing_;
  Connection* connection_ = nullptr;
  std::string queue_;
  /// The broker counts each connection's messages from 1.
  uint64_t sent_earlier_ = 0;
  bool blocked_ = false;
  net::Task<> serving_;
};

}  // namespace semel::jobs::amqp
