#include "jobs/kafka/client.hpp"

#include <array>

#include <fmt/format.h>

namespace semel::jobs::kafka {
namespace {

constexpr int kMetadataTimeoutMs = 3000;
constexpr int kCreationTimeoutMs = 10'000;
constexpr int kBrokersOwnReplication = -1;
/// Earlier versions repeat their nonce, which Kafka 4 no longer puts up with.
constexpr int kFirstWithRightScram = 0x02060100;

using ErrorText = std::array<char, 512>;

Properties connection_properties(const QueueUrl& url) {
  std::vector<std::string> hosts;
  hosts.reserve(url.hosts.size());
  for (const net::HostPort& host : url.hosts) hosts.push_back(host.text());
  Properties properties{
      {"bootstrap.servers", fmt::format("{}", fmt::join(hosts, ","))},
      {"client.id", "semel"},
      {"security.protocol", std::string(url.user.empty() ? "" : "sasl_") + (url.tls ? "ssl" : "plaintext")},
      {"ssl.endpoint.identification.algorithm", "https"},
      {"socket.nagle.disable", "true"},
      {"socket.keepalive.enable", "true"},
      {"socket.timeout.ms", "10000"},
      {"socket.connection.setup.timeout.ms", "10000"},
      {"reconnect.backoff.max.ms", "2000"},
      {"topic.metadata.refresh.interval.ms", "10000"},
      // A topic that the broker creates in passing has one partition by default, and so work for one worker.
      {"allow.auto.create.topics", "false"},
  };
  if (!url.ca.empty()) properties.emplace_back("ssl.ca.location", url.ca);
  if (!url.cert.empty()) {
    properties.insert(properties.end(), {{"ssl.certificate.location", url.cert}, {"ssl.key.location", url.key}});
  }
  if (!url.user.empty()) {
    properties.insert(properties.end(),
                      {{"sasl.mechanism", url.sasl}, {"sasl.username", url.user}, {"sasl.password", url.password}});
  }
  return properties;
}

}  // namespace

std::optional<Trouble> Client::open(rd_kafka_type_t type, Properties properties) {
  std::ranges::move(connection_properties(url_), std::back_inserter(properties));
  Owned<rd_kafka_conf_t, rd_kafka_conf_destroy> settings(rd_kafka_conf_new());
  ErrorText error{};
  for (const auto& [name, value] : properties) {
    if (rd_kafka_conf_set(settings.get(), name.c_str(), value.c_str(), nullptr, 0) != RD_KAFKA_CONF_OK) {
      return Trouble{"this build of librdkafka does not take its " + name, RD_KAFKA_RESP_ERR__INVALID_ARG};
    }
  }
  set_callbacks(settings.get());
  handle_.reset(rd_kafka_new(type, settings.get(), error.data(), error.size()));
  if (!handle_) return Trouble{error.data(), RD_KAFKA_RESP_ERR__INVALID_ARG};
  std::ignore = settings.release();  // The handle owns them now.
  return std::nullopt;
}

void Client::set_callbacks(rd_kafka_conf_t* settings) {
  rd_kafka_conf_set_opaque(settings, this);
  // It would write a line to stderr for each try to connect.
  rd_kafka_conf_set_log_cb(settings, nullptr);
  rd_kafka_conf_set_error_cb(settings, [](rd_kafka_t*, int error, const char* reason, void* self) {
    static_cast<Client*>(self)->note_error(error, reason);
  });
  rd_kafka_conf_set_dr_msg_cb(settings, [](rd_kafka_t*, const rd_kafka_message_t* message, void* self) {
    static_cast<Client*>(self)->on_delivery(*message);
  });
  rd_kafka_conf_set_rebalance_cb(
      settings, [](rd_kafka_t*, rd_kafka_resp_err_t event, rd_kafka_topic_partition_list_t* partitions, void* self) {
        static_cast<Client*>(self)->on_rebalance(event == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS, partitions);
      });
}

void Client::note_error(int error, const char* reason) {
  const bool refused = error == RD_KAFKA_RESP_ERR__AUTHENTICATION || error == RD_KAFKA_RESP_ERR__SSL;
  // That all brokers are down follows each failure, and says less.
  if (error != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) connection_error_ = Trouble{reason, refused ? error : 0};
  if (error == RD_KAFKA_RESP_ERR__AUTHENTICATION && url_.sasl != "PLAIN" && rd_kafka_version() < kFirstWithRightScram) {
    connection_error_ = Trouble{fmt::format("{}. Kafka 4 also refuses the right password from this librdkafka ({}). "
                                            "Use sasl=plain over TLS, or librdkafka 2.6.1 or later",
                                            reason, rd_kafka_version_str()),
                                error};
  }
  on_connection_error();
}

Trouble Client::trouble_with(std::string_view doing, rd_kafka_resp_err_t error) const {
  // Errors below 0 are the library's own, and not a broker's answer.
  if (error < 0 && connection_error_) return *connection_error_;
  const bool passes = error < 0 || error == RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE ||
                      error == RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION ||
                      error == RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT || error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
  return {fmt::format("{} the topic {}: {}", doing, topic(), rd_kafka_err2str(error)), passes ? 0 : error};
}

std::optional<Trouble> Client::ensure_topic(int partitions) {
  const Owned<rd_kafka_topic_t, rd_kafka_topic_destroy> asked(rd_kafka_topic_new(handle(), topic().c_str(), nullptr));
  const rd_kafka_metadata_t* answer = nullptr;
  rd_kafka_resp_err_t error = rd_kafka_metadata(handle(), 0, asked.get(), &answer, kMetadataTimeoutMs);
  const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(answer);
  rd_kafka_poll(handle(), 0);
  if (metadata) {
    connection_error_.reset();
    error = metadata->topic_cnt > 0 ? metadata->topics->err : RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
  }
  if (error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) return create_topic(partitions);
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR) return trouble_with("looking up", error);
  return std::nullopt;
}

std::optional<Trouble> Client::create_topic(int partitions) {
  ErrorText unused{};
  const Owned<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> wanted(
      rd_kafka_NewTopic_new(topic().c_str(), partitions, kBrokersOwnReplication, unused.data(), unused.size()));
  const Owned<rd_kafka_queue_t, rd_kafka_queue_destroy> results(rd_kafka_queue_new(handle()));
  rd_kafka_NewTopic_t* list = wanted.get();
  rd_kafka_CreateTopics(handle(), &list, 1, nullptr, results.get());
  const Owned<rd_kafka_event_t, rd_kafka_event_destroy> result(rd_kafka_queue_poll(results.get(), kCreationTimeoutMs));
  rd_kafka_resp_err_t error = result ? rd_kafka_event_error(result.get()) : RD_KAFKA_RESP_ERR__TIMED_OUT;
  if (error == RD_KAFKA_RESP_ERR_NO_ERROR) {
    size_t count = 0;
    const auto* topics = rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(result.get()), &count);
    if (count > 0) error = rd_kafka_topic_result_error(*topics);
  }
  if (error == RD_KAFKA_RESP_ERR_NO_ERROR || error == RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) return std::nullopt;
  if (error == RD_KAFKA_RESP_ERR__TIMED_OUT || error == RD_KAFKA_RESP_ERR__TRANSPORT) {
    return trouble_with("creating", error);
  }
  return Trouble{fmt::format("the topic {} does not exist, and Semel could not create it ({}). Create it", topic(),
                             rd_kafka_err2str(error)),
                 RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART};
}

}  // namespace semel::jobs::kafka
