#include "jobs/amqp/connector.hpp"

#include <fmt/core.h>

#include "net/backoff.hpp"

namespace semel::jobs::amqp {
namespace {

constexpr Duration kDialTimeout = 5s;
constexpr Duration kFirstPauseToReconnect = 50ms;
constexpr Duration kLongestPauseToReconnect = 2s;
constexpr int kBadCertificate = -1;

amqp_table_entry_t capability(std::string_view name) {
  return {bytes_of(name), {AMQP_FIELD_KIND_BOOLEAN, {.boolean = 1}}};
}

template <size_t kSize>
amqp_table_t table_of(std::array<amqp_table_entry_t, kSize>& entries) {
  return {kSize, entries.data()};
}

void send_login(Connection& connection, const QueueUrl& url) {
  std::array capabilities{capability("authentication_failure_close"), capability("connection.blocked"),
                          capability("consumer_cancel_notify"), capability("basic.nack")};
  std::array properties{
      text_entry("product", "Semel"),
      amqp_table_entry_t{bytes_of("capabilities"), {AMQP_FIELD_KIND_TABLE, {.table = table_of(capabilities)}}}};
  const std::string login = '\0' + url.user + '\0' + url.password;
  connection.send(AMQP_CONNECTION_START_OK_METHOD, amqp_connection_start_ok_t{table_of(properties), bytes_of("PLAIN"),
                                                                              bytes_of(login), bytes_of("en_US")});
}

net::Task<Frame> declare(Connection& connection, std::string_view queue, bool only_look) {
  amqp_queue_declare_t declaration{};
  declaration.queue = bytes_of(queue);
  declaration.passive = only_look ? 1 : 0;
  declaration.durable = 1;
  connection.send(AMQP_QUEUE_DECLARE_METHOD, declaration);
  return connection.expect(AMQP_QUEUE_DECLARE_OK_METHOD);
}

}  // namespace

Connector::Connector(QueueUrl url, const std::string& default_name, BrokerLog& log)
    : url_(std::move(url)), log_(log), place_{url_.vhost, url_.queue.empty() ? default_name : url_.queue} {
  for (const net::HostPort& host : url_.hosts) {
    diallers_.push_back(std::make_unique<net::Dialler<Connection>>(host, url_.tls));
  }
  if (url_.queue.empty() && is_queue_name(url_.vhost)) other_reading_ = Place{"/", url_.vhost};
}

net::Task<> Connector::keep_connected(std::string part, std::string suffix, Serve serve) {
  net::Backoff pauses(kFirstPauseToReconnect, kLongestPauseToReconnect);
  for (size_t turn = 0;; ++turn) {
    Opened opened = co_await open_with_queue(*diallers_[turn % diallers_.size()], suffix);
    if (opened.connection) {
      const net::Deadline steady_at = net::after(kLongestPauseToReconnect);
      const std::string queue = place_.queue + suffix;
      co_await serve(*opened.connection, queue);
      opened.failure = opened.connection->failure();
      opened.connection.reset();
      if (net::Clock::now() >= steady_at) pauses = {kFirstPauseToReconnect, kLongestPauseToReconnect};
    }
    log_.trouble(part, opened.failure);
    co_await net::sleep(pauses.next());
  }
}

/// It looks before it creates, so that a queue made by an operator can be of any type, and needs no right to create.
net::Task<Connector::Opened> Connector::open_with_queue(net::Dialler<Connection>& dialler, const std::string& suffix) {
  for (bool only_look = true;; only_look = false) {
    Opened opened = co_await open_in_place(dialler);
    if (!opened.connection) co_return opened;
    co_await declare(*opened.connection, place_.queue + suffix, only_look);
    if (!opened.connection->broken()) co_return opened;
    const Trouble& failure = opened.connection->failure();
    if (!only_look || failure.refusal != AMQP_NOT_FOUND) co_return Opened{nullptr, failure};
  }
}

net::Task<Connector::Opened> Connector::open_in_place(net::Dialler<Connection>& dialler) {
  const std::optional<Place> other = other_reading_;
  Opened opened = co_await open(dialler, place_.vhost);
  if (opened.connection) other_reading_.reset();
  if (!other || opened.failure.refusal != AMQP_NOT_ALLOWED || !opened.failure.cause.ends_with(" not found")) {
    co_return opened;
  }
  Opened second = co_await open(dialler, other->vhost);
  if (!second.connection) co_return opened;
  if (std::exchange(other_reading_, std::nullopt)) {
    place_ = *other;
    log_.write(BrokerLog::Level::warning,
               fmt::format("the broker has no virtual host {0}, so that is taken as the name of a queue in the default "
                           "one. To say so, end the URL with /?queue={0}",
                           place_.queue));
  }
  co_return second;
}

net::Task<Connector::Opened> Connector::open(net::Dialler<Connection>& dialler, std::string vhost) {
  net::Dialled<Connection> dialled = co_await dialler.dial(net::after(kDialTimeout));
  if (!dialled.link) {
    const int refusal = dialled.failure.find("certificate") == std::string::npos ? 0 : kBadCertificate;
    co_return Opened{nullptr, {dialler.server().text() + ": " + dialled.failure, refusal}};
  }
  Connection& connection = *dialled.link;
  connection.start(url_.heartbeat);
  co_await connection.expect(AMQP_CONNECTION_START_METHOD);
  if (connection.broken()) {
    // A port for TLS just hangs up, but so does a load balancer with no broker behind it.
    Trouble failure = connection.failure();
    if (!url_.tls) failure.cause += ". If that port is for TLS, write amqps://";
    co_return Opened{nullptr, std::move(failure)};
  }
  co_await log_in(connection);
  connection.send(AMQP_CONNECTION_OPEN_METHOD, amqp_connection_open_t{bytes_of(vhost), bytes_of(""), 0});
  co_await connection.expect(AMQP_CONNECTION_OPEN_OK_METHOD);
  connection.send(AMQP_CHANNEL_OPEN_METHOD, amqp_channel_open_t{bytes_of("")});
  co_await connection.expect(AMQP_CHANNEL_OPEN_OK_METHOD);
  if (connection.broken()) co_return Opened{nullptr, connection.failure()};
  co_return Opened{std::move(dialled.link)};
}

net::Task<> Connector::log_in(Connection& connection) const {
  send_login(connection, url_);
  const Frame tune = co_await connection.expect(AMQP_CONNECTION_TUNE_METHOD);
  if (connection.broken()) co_return;
  const size_t offered = tune.as<amqp_connection_tune_t>().frame_max;
  const size_t frame_bytes =
      offered == 0 ? kMaxFrameBytes : std::clamp<size_t>(offered, AMQP_FRAME_MIN_SIZE, kMaxFrameBytes);
  connection.limit_frames(frame_bytes);
  connection.send(AMQP_CONNECTION_TUNE_OK_METHOD,
                  amqp_connection_tune_ok_t{kChannel, static_cast<uint32_t>(frame_bytes),
                                            static_cast<uint16_t>(url_.heartbeat.count())});
}

}  // namespace semel::jobs::amqp
