#include "http/client.hpp"

#include <charconv>

namespace semel::http {
namespace {

// Well short of the time after which common servers close an idle connection: Gunicorn 2 s, Node and Uvicorn 5 s.
constexpr Duration kMaxIdle = 750ms;
// Busy connections are replaced too, so that traffic follows a name to its new addresses.
constexpr Duration kMaxAge = 30s;
constexpr Duration kMaxConnectTime = 10s;

/// Anything that a connection says before it is asked is its end, or an answer to nobody.
bool is_quiet(Link& link) { return !link.receive() && !link.has_input(); }

/// Half of the server's own idle time-out, where it names one.
Duration idle_limit(const Response& response) {
  Duration limit = kMaxIdle;
  for_each_item(response.headers, "Keep-Alive", [&](std::string_view value) {
    int seconds = 0;
    if (iequals(cut(value, '='), "timeout") && std::from_chars(value.begin(), value.end(), seconds).ec == std::errc()) {
      limit = std::min(limit, seconds * 500ms);
    }
  });
  return limit;
}

}  // namespace

net::Task<Error> Link::read_response(bool answers_head, net::Deadline deadline) {
  Error error = co_await read_head(response.text, deadline);
  co_await net::yield();
  if (!error) error = parse_response(response, answers_head);
  if (!error) expect_body(response.framing, response.content_length.value_or(0));
  co_return error;
}

Client::Client(net::HostPort server, std::optional<net::TlsContext> tls)
    : dialler_(std::move(server), std::move(tls)) {}

net::Task<Client::Dialled> Client::connect(Probe probe, Duration timeout) {
  if (std::unique_ptr<Link> link = reuse(probe)) co_return Dialled{std::move(link)};
  Dialled dialled = co_await dialler_.dial(net::after(std::min(timeout, kMaxConnectTime)));
  if (dialled.link && !is_quiet(*dialled.link)) co_return Dialled{nullptr, "it hung up at once"};
  if (dialled.link) dialled.link->accepted_before_ = dialled.link->stream().bytes_accepted();
  co_return dialled;
}

std::unique_ptr<Link> Client::reuse(Probe probe) {
  while (!idle_.empty()) {
    std::unique_ptr<Link> link = std::move(idle_.back());
    idle_.pop_back();
    if (net::Clock::now() >= link->usable_until_) continue;
    if ((probe == Probe::always || link->stream().known_readable()) && !is_quiet(*link)) continue;
    link->reused_ = true;
    link->accepted_before_ = link->stream().bytes_accepted();
    return link;
  }
  return nullptr;
}

void Client::recycle(std::unique_ptr<Link> link) {
  const Response& response = link->response;
  if (!response.keep_alive || response.framing == Framing::until_close || !link->body_done() || link->has_input()) {
    return;
  }
  link->usable_until_ = std::min(net::after(idle_limit(response)), link->opened_at_ + kMaxAge);
  link->rest();
  idle_.push_back(std::move(link));
  if (closing_stale_.done()) closing_stale_ = close_stale();
}

net::Task<> Client::close_stale() {
  while (!idle_.empty()) {
    co_await net::sleep(kMaxIdle / 3);
    const net::Deadline now = net::Clock::now();
    std::erase_if(idle_, [&](const std::unique_ptr<Link>& link) { return now >= link->usable_until_; });
  }
}

}  // namespace semel::http
