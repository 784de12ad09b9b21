#pragma once

#include "jobs/amqp/connection.hpp"
#include "jobs/queue_url.hpp"
#include "net/dialler.hpp"

namespace semel::jobs::amqp {

/// Makes connections that are logged in, with their channel open and their queue there.
class Connector : Pinned {
 public:
  /// Uses a connection until it breaks. It is also given the queue's name.
  using Serve = std::function<net::Task<>(Connection&, const std::string&)>;

  Connector(QueueUrl url, const std::string& default_name, BrokerLog& log);

  /// Until it is cancelled. It logs troubles as those of `part`, and `serve` logs their end.
  net::Task<> keep_connected(std::string part, std::string suffix, Serve serve);

  BrokerLog& log() { return log_; }

 private:
  struct Place {
    std::string vhost;
    std::string queue;
  };

  struct Opened {
    /// Null on failure.
    std::unique_ptr<Connection> connection;
    Trouble failure{};
  };

  net::Task<Opened> open_with_queue(net::Dialler<Connection>& dialler, const std::string& suffix);
  net::Task<Opened> open_in_place(net::Dialler<Connection>& dialler);
  net::Task<Opened> open(net::Dialler<Connection>& dialler, std::string vhost);
  net::Task<> log_in(Connection& connection) const;

  QueueUrl url_;
  BrokerLog& log_;
  std::vector<std::unique_ptr<net::Dialler<Connection>>> diallers_;
  Place place_;
  /// What the URL's path means if it is no virtual host. The first connection decides for all.
  std::optional<Place> other_reading_;
};

}  // namespace semel::jobs::amqp
