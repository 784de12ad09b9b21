#include "jobs/queue_url.hpp"

#include <functional>

#include <fmt/core.h>

#include "base/packing.hpp"
#include "base/text.hpp"
#include "core/sha256.hpp"

namespace semel::jobs {
namespace {

using net::require_of_url;
using net::unescape_url;
using Names = std::initializer_list<std::string_view>;

constexpr uint16_t kAmqpPort = 5672;
constexpr uint16_t kAmqpsPort = 5671;
constexpr uint16_t kKafkaPort = 9092;
constexpr size_t kMaxQueueNameBytes = 200;
constexpr size_t kMaxVhostBytes = 255;
constexpr size_t kMaxLoginBytes = 2 * kKiB;
constexpr size_t kMaxNamespaceBytesInName = 64;
constexpr unsigned kMaxSecondsInUrl = 300;

constexpr auto kAmqpOptions = std::to_array<std::string_view>({"queue", "heartbeat", "ca", "cert", "key"});
constexpr auto kKafkaOptions =
    std::to_array<std::string_view>({"group", "sasl", "session_timeout", "ca", "cert", "key"});

bool is_plain_in_name(char c) { return is_letter(c) || is_digit(c) || c == '-'; }

void read_seconds(const net::UrlOptions& options, const std::string& name, std::chrono::seconds& into) {
  if (!options.contains(name)) return;
  const unsigned seconds = parse_number<unsigned>(options.at(name)).value_or(0);
  require_of_url(seconds > 0 && seconds <= kMaxSecondsInUrl,
                 fmt::format("{} must be a number of seconds from 1 to {}", name, kMaxSecondsInUrl));
  into = std::chrono::seconds(seconds);
}

void read_login(QueueUrl& url, std::string_view login) {
  if (login.empty()) return;
  url.user = unescape_url(cut(login, ':'));
  url.password = unescape_url(login);
  require_of_url(!url.user.empty() && !url.password.empty(), "a login needs both parts, as in user:password@host");
  const std::string both = url.user + url.password;
  require_of_url(both.size() <= kMaxLoginBytes && both.find('\0') == std::string::npos,
                 "the login is longer than 2 KiB, or has a %00");
}

void read_amqp_parts(QueueUrl& url, std::string_view path, net::UrlOptions& options) {
  // To the letter an empty path is a virtual host named "", which nobody has or means.
  if (const std::string vhost = unescape_url(cut(path, '/')); !vhost.empty()) url.vhost = vhost;
  require_of_url(url.vhost.size() <= kMaxVhostBytes, "the virtual host's name is longer than 255 bytes");
  require_of_url(path.empty() || !options.contains("queue"), "the URL names the queue twice. Keep ?queue=");
  url.queue = path.empty() ? options["queue"] : unescape_url(path);
  require_of_url(!url.queue.starts_with("amq."), "RabbitMQ keeps names that begin with amq. for itself");
  read_seconds(options, "heartbeat", url.heartbeat);
  if (url.user.empty()) url.user = url.password = "guest";
}

void read_kafka_parts(QueueUrl& url, std::string_view path, net::UrlOptions& options) {
  url.queue = unescape_url(path);
  url.group = options["group"];
  require_of_url(std::ranges::all_of(url.group, is_printable), "the group's name must be printable ASCII");
  read_seconds(options, "session_timeout", url.session_timeout);
  if (!options.contains("sasl")) return;
  url.sasl = upper(options["sasl"]);
  require_of_url(icontains(Names{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"}, url.sasl),
                 "sasl must be plain, scram-sha-256 or scram-sha-512");
  require_of_url(!url.user.empty(), "sasl needs a login, as in kafkas://user:password@host");
}

}  // namespace

QueueUrl parse_queue_url(std::string_view text) {
  const std::string scheme = lower(cut(text, ':'));
  require_of_url(icontains(Names{"amqp", "amqps", "kafka", "kafkas"}, scheme) && text.starts_with("//"),
                 "expected a URL that begins with amqp://, amqps://, kafka:// or kafkas://. Without `queue`, the "
                 "store itself is the queue");
  text.remove_prefix(std::string_view("//").size());
  const bool secure = scheme.ends_with('s');
  QueueUrl url;
  read_login(url, net::take_login_text(text));

  std::string_view place = cut(text, '?');
  url.name = fmt::format("{}://{}", scheme, place);
  const std::string_view hosts = cut(place, '/');
  if (place.ends_with('/')) place.remove_suffix(1);
  net::UrlOptions options;
  if (scheme.starts_with("amqp")) {
    url.hosts = net::read_hosts(hosts, secure ? kAmqpsPort : kAmqpPort, "amqp://10.0.0.5:5672");
    options = net::read_url_options(text, kAmqpOptions);
    read_amqp_parts(url, place, options);
  } else {
    url.kind = QueueUrl::Kind::kafka;
    url.hosts = net::read_hosts(hosts, kKafkaPort, "kafka://10.0.0.5:9092/orders");
    options = net::read_url_options(text, kKafkaOptions);
    read_kafka_parts(url, place, options);
  }
  require_of_url(url.queue.empty() || is_queue_name(url.queue),
                 "the name of a queue or topic has up to 200 letters, digits, dots, dashes and underscores");
  url.tls = net::read_tls_options(options, secure, scheme + "s");
  url.ca = options["ca"];
  url.cert = options["cert"];
  url.key = options["key"];
  return url;
}

bool is_queue_name(std::string_view name) {
  return name.size() <= kMaxQueueNameBytes && name.find_first_not_of('.') != std::string_view::npos &&
         std::ranges::all_of(name, [](char c) { return is_plain_in_name(c) || c == '.' || c == '_'; });
}

std::string default_queue_name(std::string_view space) {
  if (space == "semel") return "semel-jobs";
  std::string plain(space.substr(0, kMaxNamespaceBytesInName));
  std::ranges::replace_if(plain, std::not_fn(is_plain_in_name), '-');
  if (plain == space) return "semel-jobs-" + plain;
  core::Sha256 hash;
  hash.append(space);
  return fmt::format("semel-jobs-{}-{}", plain, to_hex(as_text(hash.finish_short())).substr(0, 8));
}

}  // namespace semel::jobs
