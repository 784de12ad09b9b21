#include "store/redis/directory.hpp"

namespace semel::store::redis {
namespace {

net::HostPort address_in(const Answer& host_and_port) {
  std::string host(host_and_port[0].text());
  std::erase_if(host, std::not_fn(is_printable));
  return {host, static_cast<uint16_t>(host_and_port[1].number())};
}

/// One that has been promoted behind this sentinel's back still looks so. And so does one that it has only just lost
/// touch with, since it cannot yet tell whether it has lost its quorum too.
bool looks_promotable(const Answer& replica) {
  bool up = replica.field("master-link-status") == "ok";
  for_each_item(replica.field("flags"), ',', [&](std::string_view flag) { up = up && flag != "s_down"; });
  return up;
}

}  // namespace

net::Task<Placement> Directory::look() {
  if (context_.url.kind == Url::Kind::standalone) co_return Placement{{{hosts_.front()}}};
  if (connection_ && !connection_->failure().empty()) connection_.reset();
  Placement failure;
  size_t failure_at = SIZE_MAX;
  for (size_t left = hosts_.size(); left > 0; --left) {
    const std::string host = hosts_[current_].text();
    Placement placement = co_await ask_current_host();
    if (!placement.trouble) co_return placement;
    // Always the same host's trouble, so that the log does not tell of a change each time.
    if (std::pair(placement.trouble.lasting, failure_at) > std::pair(failure.trouble.lasting, current_)) {
      failure.trouble = {host + ": " + placement.trouble.text, placement.trouble.lasting};
      failure_at = current_;
    }
    move_on();
  }
  co_return failure;
}

void Directory::move_on() {
  connection_.reset();
  current_ = (current_ + 1) % hosts_.size();
}

net::Task<Placement> Directory::ask_current_host() {
  const bool sentinel = context_.url.kind == Url::Kind::sentinel;
  if (!connection_) {
    net::Dialler<Connection> dialler(hosts_[current_], context_.url.tls);
    const Session session = co_await open_session(context_, dialler, sentinel ? Role::sentinel : Role::data);
    if (session.trouble) co_return Placement{.trouble = session.trouble};
    connection_ = session.connection;
  }
  const std::shared_ptr<Connection> connection = connection_;
  net::Task<Placement> asking = sentinel ? ask_sentinel(*connection) : ask_cluster(*connection);
  co_return co_await asking;
}

net::Task<Placement> Directory::ask_sentinel(Connection& connection) {
  const std::string& name = context_.url.master_name;
  // The master comes last: if a failover ends in between, the new one is named, and not the old one with no replicas.
  net::Task<Answer> asking_quorum = connection.ask({"SENTINEL", "CKQUORUM", name});
  net::Task<Answer> asking_replicas = connection.ask({"SENTINEL", "REPLICAS", name});
  net::Task<Answer> asking_master = connection.ask({"SENTINEL", "GET-MASTER-ADDR-BY-NAME", name});
  const Answer quorum = co_await asking_quorum;
  const Answer replicas = co_await asking_replicas;
  const Answer master = co_await asking_master;
  if (master.failed()) co_return Placement{.trouble = trouble_with("SENTINEL", master, connection)};
  if (master.size() < 2) co_return Placement{.trouble = {"it knows no master of the name that the URL gives", true}};
  if (replicas.failed()) co_return Placement{.trouble = trouble_with("SENTINEL REPLICAS", replicas, connection)};

  Placement::Shard shard{address_in(master)};
  for (size_t at = 0; at < replicas.size(); ++at) {
    const Answer replica = replicas[at];
    const bool is_master = replica.field("ip") == master[0].text() && replica.field("port") == master[1].text();
    if (!is_master && looks_promotable(replica)) ++shard.promotable;
  }
  if (quorum.error().starts_with("NOQUORUM")) {
    // The replicas that it takes for dead may be on the other side of a partition, with the other sentinels.
    shard.promotable = replicas.size();
    move_on();
  }
  co_return Placement{{shard}};
}

net::Task<Placement> Directory::ask_cluster(Connection& connection) {
  constexpr size_t kMasterAt = 2;
  net::Task<Answer> asking = connection.ask({"CLUSTER", "SLOTS"});
  const Answer ranges = co_await asking;
  if (ranges.failed()) co_return Placement{.trouble = trouble_with("CLUSTER SLOTS", ranges, connection)};

  const net::HostPort asked = hosts_[current_];
  hosts_ = context_.url.hosts;
  Placement placement;
  for (size_t at = 0; at < ranges.size(); ++at) {
    // Its first and last slot, its master, and those replicas that have not failed.
    const Answer range = ranges[at];
    if (range.size() <= kMasterAt) continue;
    net::HostPort master = address_in(range[kMasterAt]);
    if (master.host.empty()) master.host = asked.host;
    learn_of(master);
    placement.shards.push_back({master, range.size() - kMasterAt - 1, static_cast<unsigned>(range[0].number()),
                                static_cast<unsigned>(range[1].number())});
  }
  learn_of(asked);
  current_ = static_cast<size_t>(std::ranges::find(hosts_, asked) - hosts_.begin());
  if (placement.shards.empty()) placement.trouble = {"the cluster has no slots assigned"};
  co_return placement;
}

void Directory::learn_of(const net::HostPort& host) {
  if (std::ranges::find(hosts_, host) == hosts_.end()) hosts_.push_back(host);
}

}  // namespace semel::store::redis
