#pragma once

#include <librdkafka/rdkafka.h>

#include "jobs/broker.hpp"
#include "jobs/queue_url.hpp"

namespace semel::jobs::kafka {

/// Of a topic that Semel creates. At most this many workers get its messages.
inline constexpr int kPartitions = 12;
/// How long a client's thread may take to see that it is to stop.
inline constexpr Duration kPollTime = 100ms;

template <auto kDestroy>
struct Destroyer {
  void operator()(auto* object) const { kDestroy(object); }
};

template <class Object, auto kDestroy>
using Owned = std::unique_ptr<Object, Destroyer<kDestroy>>;

using Properties = std::vector<std::pair<std::string, std::string>>;

/// A producer or consumer of librdkafka's, on a thread that may block. The callbacks run inside its polls.
class Client : Pinned {
 public:
  virtual ~Client() = default;

 protected:
  explicit Client(QueueUrl url) : url_(std::move(url)) {}

  /// Why it failed, or nothing. `close` must follow, while the callbacks can still be called.
  std::optional<Trouble> open(rd_kafka_type_t type, Properties properties);
  void close() { handle_.reset(); }

  /// Asks a broker whether the topic is there, and creates it if it is not.
  std::optional<Trouble> ensure_topic(int partitions);

  [[nodiscard]] rd_kafka_t* handle() const { return handle_.get(); }
  [[nodiscard]] const QueueUrl& url() const { return url_; }
  [[nodiscard]] const std::string& topic() const { return url_.queue; }
  [[nodiscard]] Trouble trouble_with(std::string_view doing, rd_kafka_resp_err_t error) const;

 private:
  virtual void on_connection_error() {}
  virtual void on_delivery(const rd_kafka_message_t& /*message*/) {}
  virtual void on_rebalance(bool /*assigned*/, rd_kafka_topic_partition_list_t* /*partitions*/) {}

  void set_callbacks(rd_kafka_conf_t* settings);
  void note_error(int error, const char* reason);
  std::optional<Trouble> create_topic(int partitions);

  QueueUrl url_;
  Owned<rd_kafka_t, rd_kafka_destroy> handle_;
  /// Requests only time out. This is why, if a connection has failed since the last answer.
  std::optional<Trouble> connection_error_;
};

}  // namespace semel::jobs::kafka
