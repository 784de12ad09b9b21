#pragma once

#include "store/redis/fitness.hpp"

namespace semel::store::redis {

/// One loop's connection to one master. It connects again by itself, and keeps checking that the server is fit.
class Node : Pinned {
 public:
  /// `changed` is notified whenever the connection comes or goes.
  Node(Context& context, const net::HostPort& address, net::Event& changed);

  /// Null while there is none. Calls should then wait, unless there is an `outage`.
  [[nodiscard]] const std::shared_ptr<Connection>& connection() const { return connection_; }
  [[nodiscard]] std::string_view outage() const { return breaker_.cause(); }
  /// What is wrong with how the server is set up; or empty.
  [[nodiscard]] std::string objection() const;

  /// Fixed text that says why no new key may be put here; or empty.
  [[nodiscard]] std::string_view closed_to_new_keys() const;
  void note_full();
  void note_refusing_writes(const std::string& error);
  void note_room();
  [[nodiscard]] bool refuses_writes() const { return net::Clock::now() < refusing_until_; }
  void report(const std::string& topic, Severity severity, std::string_view news);

  /// Whether all that `connection` has written so far would outlast a failover.
  net::Task<bool> await_replicas(Connection& connection);
  [[nodiscard]] bool unreplicated() const { return unreplicated_; }
  void set_promotable(size_t replicas) { replicas_.set_promotable(replicas, net::Clock::now()); }

  ServerClock clock;

 private:
  net::Task<> keep_connected();
  net::Task<Trouble> serve(std::shared_ptr<Connection> connection);
  net::Task<Trouble> check(Connection& connection);
  net::Task<bool> ask_replicas(Connection& connection, Duration timeout);
  void set_unreplicated(bool unreplicated);
  void relieve(const std::string& topic, std::string_view news);

  [[nodiscard]] size_t replicas_to_wait_for() const;

  Context& context_;
  net::Dialler<Connection> dialler_;
  net::Event& changed_;
  std::shared_ptr<Connection> connection_;
  Breaker breaker_;
  Trouble trouble_;
  std::string eviction_;
  ReplicaWatch replicas_;
  bool unreplicated_ = false;
  std::optional<net::Deadline> full_until_;
  std::optional<net::Deadline> refusing_until_;
  net::Task<> connecting_;
};

}  // namespace semel::store::redis
