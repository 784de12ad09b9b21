#include "store/redis/fitness.hpp"

#include <fmt/core.h>

namespace semel::store::redis {
namespace {

constexpr int kOldestVersion = 7;
/// A replica reports once a second, however far behind it is.
constexpr int kLongestSilenceSeconds = 3;

using Fields = std::map<std::string_view, std::string_view>;

Trouble find_trouble(Fields& info, Url::Kind kind) {
  if (parse_number<int>(before(info["redis_version"], '.')) < kOldestVersion) {
    return {"it is too old. Semel needs Redis 7.0 or later, or Valkey", true};
  }
  if (info["redis_mode"] == "sentinel" || info["server_mode"] == "sentinel") {
    return {"it is a sentinel. Write the URL as redis+sentinel://h1,h2,h3/mymaster", true};
  }
  if (info["cluster_enabled"] == "1" && kind != Url::Kind::cluster) {
    return {"it is part of a cluster. Begin the URL with redis+cluster://", true};
  }
  if (info["loading"] == "1") return {"it is still loading its data"};
  if (info["role"] != "master") return {"it is a replica, and takes no writes"};
  return {};
}

/// `replica` is as in `ip=10.0.0.6,port=6379,state=online,offset=42,lag=0`.
bool is_attached(std::string_view replica, Url::Kind kind) {
  Fields fields;
  for_each_item(replica, ',', [&](std::string_view field) {
    const std::string_view name = cut(field, '=');
    fields[name] = field;
  });
  // With Sentinel each write waits for all, and the master would go on counting a dead one for a minute.
  const bool silent = kind == Url::Kind::sentinel && parse_number<int>(fields["lag"]) > kLongestSilenceSeconds;
  return fields["state"] == "online" && !silent;
}

}  // namespace

Fitness judge_fitness(std::string_view info, Url::Kind kind) {
  Fitness fitness;
  Fields fields;
  for_each_item(info, '\n', [&](std::string_view line) {
    const std::string_view name = cut(line, ':');
    fields[name] = before(line, '\r');
    if (name.starts_with("slave") && is_attached(fields[name], kind)) ++fitness.replicas;
  });
  fitness.trouble = find_trouble(fields, kind);
  fitness.keeps_a_log = fields["aof_enabled"] == "1";
  if (const std::string_view policy = fields["maxmemory_policy"]; policy != "noeviction") {
    fitness.eviction = fmt::format(
        "its maxmemory-policy is {}, so it may evict a key, whose request could then run twice. Set it to noeviction",
        is_token(policy) ? policy : "unknown");
  }
  return fitness;
}

void ReplicaWatch::update(net::Deadline now) {
  const size_t counted_on = std::max(attached_, promotable_);
  if (counted_on >= expected_ || now >= falls_at_) {
    expected_ = counted_on;
    falls_at_ = net::kNever;
  } else {
    falls_at_ = std::min(falls_at_, now + kGrace);
  }
}

}  // namespace semel::store::redis
