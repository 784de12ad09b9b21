#include "store/redis/node.hpp"

#include <fmt/core.h>

namespace semel::store::redis {
namespace {

constexpr Duration kBetweenChecks = 1s;
constexpr Duration kBetweenChecksInTrouble = 100ms;
constexpr Duration kBeforeReconnecting = 2ms;

}  // namespace

Node::Node(Context& context, const net::HostPort& address, net::Event& changed)
    : context_(context), dialler_(address, context.url.tls), changed_(changed) {
  connecting_ = keep_connected();
}

std::string Node::objection() const { return trouble_.lasting ? trouble_.text : eviction_; }

std::string_view Node::closed_to_new_keys() const {
  if (!eviction_.empty()) return "it may evict keys, as its policy is not noeviction";
  if (refuses_writes()) return "it takes no writes";
  if (unreplicated_) return "no replica confirms its writes";
  return net::Clock::now() < full_until_ ? "it is full" : "";
}

void Node::note_full() {
  if (!full_until_) report("room", Severity::error, "is full. New keys are refused; stored results are still replayed");
  full_until_ = net::after(kBetweenChecksInTrouble);
}

void Node::note_refusing_writes(const std::string& error) {
  report("writes", Severity::error, "takes no writes, so only stored results are served: " + error);
  refusing_until_ = net::after(kBetweenChecksInTrouble);
}

void Node::note_room() {
  if (std::exchange(refusing_until_, std::nullopt)) relieve("writes", "takes writes again");
  if (std::exchange(full_until_, std::nullopt)) relieve("room", "has room again");
}

void Node::report(const std::string& topic, Severity severity, std::string_view news) {
  const std::string name = dialler_.server().text();
  context_.reporter.trouble(name + topic, severity, fmt::format("Redis at {} {}", name, news));
}

void Node::relieve(const std::string& topic, std::string_view news) {
  const std::string name = dialler_.server().text();
  context_.reporter.relief(name + topic, fmt::format("Redis at {} {}", name, news));
}

net::Task<> Node::keep_connected() {
  while (true) {
    Session session = co_await open_session(context_, dialler_, Role::data);
    if (session.connection) session.trouble = co_await serve(std::move(session.connection));
    trouble_ = session.trouble;
    if (trouble_) {
      breaker_.open(trouble_.text == kSilent ? RemoteStore::kTooSlow : RemoteStore::kUnreachable);
      report("link", Severity::error, "cannot be used: " + trouble_.text);
    }
    changed_.notify();
    co_await net::sleep(trouble_ ? breaker_.next_pause() : kBeforeReconnecting);
  }
}

/// Returns no trouble if a working connection was merely closed, since the next one may well work too.
net::Task<Trouble> Node::serve(std::shared_ptr<Connection> connection) {
  Trouble trouble = co_await check(*connection);
  if (trouble) co_return trouble;
  connection_ = connection;
  trouble_ = {};
  breaker_.close();
  relieve("link", "is back");
  changed_.notify();

  while (!trouble) {
    co_await connection->until_broken(net::after(unreplicated_ ? kBetweenChecksInTrouble : kBetweenChecks));
    trouble = co_await check(*connection);
  }
  connection_.reset();
  if (!connection->failure().empty() && connection->failure() != kSilent) trouble = {};
  connection->close("it is unfit");
  co_return trouble;
}

net::Task<Trouble> Node::check(Connection& connection) {
  net::Task<Answer> asking_info = connection.ask({"INFO"});
  net::Task<Answer> asking_time = connection.ask({"TIME"});
  const Answer info = co_await asking_info;
  if (info.failed()) co_return trouble_with("INFO", info, connection);
  Fitness fitness = judge_fitness(info.text(), context_.url.kind);
  if (fitness.trouble) co_return fitness.trouble;
  const Answer time = co_await asking_time;
  if (time.failed()) co_return trouble_with("TIME", time, connection);
  clock.set(Time(Duration((time[0].number() * 1000) + (time[1].number() / 1000))));

  eviction_ = std::move(fitness.eviction);
  if (eviction_.empty()) {
    relieve("eviction", "evicts no more");
  } else {
    report("eviction", Severity::error, "gets no new keys: " + eviction_);
  }
  if (!fitness.keeps_a_log) {
    report("persistence", Severity::warning,
           "has no persistence for recent writes, so after a restart their requests can run again. Set appendonly yes");
  }

  replicas_.set_attached(fitness.replicas, net::Clock::now());
  bool replicated = fitness.replicas >= replicas_to_wait_for();
  if (replicated && unreplicated_) replicated = co_await ask_replicas(connection, kBetweenChecksInTrouble);
  set_unreplicated(!replicated);
  co_return Trouble();
}

size_t Node::replicas_to_wait_for() const {
  const size_t asked = context_.url.replicas.value_or(replicas_.expected() > 0 ? 1 : 0);
  // Sentinel can promote any replica while the master lives, and the others then go on confirming its writes.
  const bool all = asked > 0 && context_.url.kind == Url::Kind::sentinel;
  return all ? std::max(asked, replicas_.expected()) : asked;
}

net::Task<bool> Node::await_replicas(Connection& connection) {
  // WAIT would hold up the replays behind it.
  if (unreplicated_) co_return false;
  const bool replicated = co_await ask_replicas(connection, context_.patience() / 2);
  if (!replicated && connection.failure().empty()) set_unreplicated(true);
  co_return replicated;
}

net::Task<bool> Node::ask_replicas(Connection& connection, Duration timeout) {
  const size_t needed = replicas_to_wait_for();
  if (needed == 0) co_return true;
  net::Task<Answer> waiting = connection.ask({"WAIT", std::to_string(needed), std::to_string(timeout.count())});
  const Answer confirmed = co_await waiting;
  if (!confirmed.error().empty()) report("WAIT", Severity::error, "refuses WAIT: " + confirmed.error());
  co_return std::cmp_greater_equal(confirmed.number(), needed);
}

void Node::set_unreplicated(bool unreplicated) {
  if (std::exchange(unreplicated_, unreplicated) == unreplicated) return;
  if (unreplicated) {
    report("replicas", Severity::warning, "gets no new keys while a replica is behind or has just left");
  } else {
    relieve("replicas", replicas_.attached() > 0 ? "has a replica in step again" : "goes on with no replica");
  }
}

}  // namespace semel::store::redis
