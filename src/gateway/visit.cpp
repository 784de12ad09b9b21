#include "gateway/visit.hpp"

#include <fmt/chrono.h>

#include "core/decisions.hpp"
#include "core/key.hpp"
#include "gateway/cors.hpp"

namespace semel::gateway {
namespace {

constexpr std::string_view kForwardedFor = "X-Forwarded-For";
constexpr std::string_view kForwardedProto = "X-Forwarded-Proto";
constexpr size_t kRoomForOwnHeaders = 4;
constexpr size_t kRoomForOwnBytes = 128;

bool speaks_for_a_proxy(const Header& header) {
  return istarts_with(header.name, "X-Forwarded-") || header.is("Forwarded");
}

/// An API that has never heard of the key would refuse a preflight that names it.
void write_without_key(auto& link, const core::Policy& policy, const Header& asked) {
  std::string others;
  for_each_item(asked.value, ',', [&](std::string_view name) {
    if (!core::is_key_header(policy, name)) others.append(others.empty() ? "" : ",").append(name);
  });
  if (!others.empty()) link.write_header(asked.name, others);
}

std::string_view date_now() {
  thread_local std::time_t second = 0;
  thread_local std::string text;
  if (const std::time_t now = std::time(nullptr); std::exchange(second, now) != now) {
    text = fmt::format("{:%a, %d %b %Y %T} GMT", fmt::gmtime(now));
  }
  return text;
}

struct PackedHeaders {
  std::string packed;

  void write_header(std::string_view name, std::string_view value) { core::pack_header(packed, {name, value}); }
};

}  // namespace

template <class Sink>
void Visit::forward_headers(Sink& link) const {
  const http::Request& asked = request();
  const http::Peer& peer = exchange_.peer();
  const bool trusted = std::ranges::any_of(rules_.trusted_proxies,
                                           [&](const net::Subnet& proxies) { return proxies.contains(peer.address); });
  const bool hide_key = !route().forward_key && !key_.empty();

  if (asked.host) {
    link.write_header("Host", *asked.host);
  } else {
    link.write_header("Host", route().upstream.server.text());
  }
  for (const Header& header : asked.end_to_end) {
    if (header.is(core::kAttemptHeader) || trace_.replaces(header) || (!trusted && speaks_for_a_proxy(header)))
      continue;
    if (hide_key && core::is_key_header(policy(), header.name)) continue;
    if (header.is(kAskedHeaders)) {
      write_without_key(link, policy(), header);
    } else {
      link.write_header(header.name, header.value);
    }
  }
  if (trace_.is_on()) link.write_header(core::kTraceParentHeader, trace_.traceparent());
  if (!trusted || !find_header(asked.end_to_end, kForwardedFor)) link.write_header(kForwardedFor, peer.ip);
  if (!trusted || !find_header(asked.end_to_end, kForwardedProto)) {
    link.write_header(kForwardedProto, peer.secure ? "https" : "http");
  }
}

void Visit::write_request(http::Link& link) const {
  link.write_request_line(request().method, request().target);
  forward_headers(link);
}

std::string Visit::pack_forwarded_headers() const {
  PackedHeaders headers;
  headers.packed.reserve(request().text.size() + kRoomForOwnBytes);
  forward_headers(headers);
  return std::move(headers.packed);
}

void Visit::write_answer(int status, std::string_view reason, std::vector<Header> headers,
                         std::optional<uint64_t> length, bool replayed) {
  answer::Marks{key_, cache_status_, replayed}.put_into(headers);
  CorsEditor cors(request(), policy(), headers);
  if (rules_.cors) {
    cors.decide(*rules_.cors);
  } else {
    cors.follow_api(status);
  }
  exchange_.write_head(status, reason, headers, length);
}

void Visit::write_answer(const http::Response& response) {
  std::vector<Header> headers;
  headers.reserve(response.end_to_end.size() + kRoomForOwnHeaders);
  headers = response.end_to_end;
  write_answer(response.status, response.reason, std::move(headers), response.content_length);
}

void Visit::write_interim(const http::Response& response) const {
  if (response.status != 100) exchange_.write_interim(response.status, response.reason, response.end_to_end);
}

void Visit::write_own_answer(int status, std::vector<Header> headers, std::string_view body) {
  headers.insert(headers.end(), {{"Cache-Control", "no-store"}, {"Date", date_now()}});
  write_answer(status, http::reason_phrase(status), std::move(headers), body.size());
  exchange_.write_body(body);
  exchange_.end();
}

void Visit::refuse(Problem problem) {
  if (route().reconcile) problems::expect_reconciling(problem);
  write_own_answer(problem.status, problem.headers(), problem.json(request().headers));
  code_ = problem.code;
  cause_ = std::move(problem.cause);
}

core::Answered Visit::end() {
  const core::Answered answer{
      exchange_.peer().ip, request().method, request().path(), exchange_.status(), code_, cause_, policy().route};
  trace_.end(answer);
  return answer;
}

}  // namespace semel::gateway
