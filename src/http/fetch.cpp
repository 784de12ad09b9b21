#include "http/fetch.hpp"

#include <ctime>

#include <fmt/core.h>

namespace semel::http {
namespace {

constexpr Error kLateAnswer{Fault::timed_out, "the answer did not arrive in time"};

Duration time_until(net::Deadline deadline) { return std::chrono::ceil<Duration>(deadline - net::Clock::now()); }

Fetched failed_fetch(std::string_view cause) { return {.failure = std::string(cause)}; }

void write_ask(Link& link, const Url& url, const Ask& ask) {
  link.write_request_line(ask.method, url.target);
  if (!ask.verbatim) {
    link.write_header("Host", url.authority());
    // Firewalls turn away a request that names no program, and with no Accept-Encoding any coding is allowed.
    if (!find_header(ask.headers, "User-Agent")) link.write_header("User-Agent", "semel");
    link.write_header("Accept-Encoding", "identity");
  }
  link.write_headers(ask.headers);
  if (ask.body.empty() && (ask.method == "GET" || ask.method == "HEAD")) {
    link.end_head(Framing::no_body);
  } else {
    link.end_head(Framing::length, ask.body.size());
  }
}

net::Task<Fetched> read_whole_answer(Link& link, const Ask& ask, net::Deadline deadline) {
  do {
    Error error = co_await link.read_response(ask.method == "HEAD", deadline);
    if (!error && link.response.status == 101) error = kUnaskedSwitch;
    if (!error && link.response.interim() && net::Clock::now() >= deadline) error = kLateAnswer;
    if (error) co_return failed_fetch(error.cause);
  } while (link.response.interim());

  Fetched fetched{.status = link.response.status};
  for (const auto& [name, value] : link.response.end_to_end) fetched.headers.emplace_back(name, value);
  while (true) {
    const Piece piece = co_await link.read_body(deadline);
    if (piece.error) co_return failed_fetch(piece.error.cause);
    fetched.too_large = fetched.too_large || fetched.body.size() + piece.bytes.size() > ask.max_response_bytes;
    if (!fetched.too_large) {
      fetched.body += piece.bytes;
    } else if (ask.drop_large_body) {
      fetched.body.clear();
    } else {
      co_return failed_fetch(fmt::format("the answer is larger than {} bytes", ask.max_response_bytes));
    }
    if (piece.last) co_return fetched;
    if (net::Clock::now() >= deadline) co_return failed_fetch(kLateAnswer.cause);
  }
}

}  // namespace

net::Task<Fetched> fetch(Client& client, const Url& url, Ask ask, net::Deadline deadline) {
  Client::Dialled dialled = co_await client.connect(Probe::always, time_until(deadline));
  if (!dialled.link) co_return failed_fetch(dialled.failure);
  if (ask.may_send && !ask.may_send()) co_return failed_fetch("it was called off");
  write_ask(*dialled.link, url, ask);
  // It goes on beside the reading, since a server may answer before it has read everything.
  net::Task<bool> sending = dialled.link->send_body(ask.body, true, std::min(time_until(deadline), kForever));
  Fetched fetched = co_await read_whole_answer(*dialled.link, ask, deadline);
  fetched.sent = dialled.link->sent_anything();
  if (fetched.status != 0 && sending.done() && sending.await_resume()) client.recycle(std::move(dialled.link));
  co_return fetched;
}

Duration read_retry_after(std::string_view value, Time now) {
  if (const std::optional<uint32_t> seconds = parse_number<uint32_t>(value)) return std::chrono::seconds(*seconds);
  std::tm date{};
  if (strptime(std::string(value).c_str(), "%a, %d %b %Y %T GMT", &date) == nullptr) return 0s;
  return std::max<Duration>(0s, Time(std::chrono::seconds(timegm(&date))) - now);
}

}  // namespace semel::http
