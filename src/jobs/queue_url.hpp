#pragma once

#include "base/units.hpp"
#include "net/url_parts.hpp"

namespace semel::jobs {

/// docs/brokers.md describes the syntax.
struct QueueUrl {
  enum class Kind : uint8_t { amqp, kafka };

  /// The URL without its secrets.
  std::string name;
  Kind kind = Kind::amqp;
  std::vector<net::HostPort> hosts;
  std::string user;
  std::string password;
  std::optional<net::TlsContext> tls;
  /// The files that `tls` was made from.
  std::string ca;
  std::string cert;
  std::string key;
  /// Or topic. Empty for the default.
  std::string queue;

  // RabbitMQ's.
  std::string vhost = "/";
  std::chrono::seconds heartbeat{10};

  // Kafka's.
  std::string sasl = "PLAIN";
  /// Empty for the default.
  std::string group;
  /// The least that brokers allow by default.
  std::chrono::seconds session_timeout{6};
};

/// Also reads the certificates. Throws `std::invalid_argument`, which never quotes what may be a password.
QueueUrl parse_queue_url(std::string_view text);

/// Whether both kinds of broker take it, with room for a suffix.
bool is_queue_name(std::string_view name);

/// It differs for each namespace.
std::string default_queue_name(std::string_view space);

}  // namespace semel::jobs
