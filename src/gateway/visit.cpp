#include "gateway/visit.hpp"

#include <array>

#include <fmt/chrono.h>

#include "core/decisions.hpp"
#include "core/key.hpp"
#include "gateway/cors.hpp"
#include "gateway/header_names.hpp"

namespace semel::gateway {
namespace {

constexpr std::string_view kForwardedFor = "X-Forwarded-For";
constexpr std::string_view kForwardedProto = "X-Forwarded-Proto";
constexpr size_t kRoomForOwnHeaders = 4;

bool speaks_for_a_proxy(const Header& header) {
  return istarts_with(header.name, "X-Forwarded-") || header.is("Forwarded");
}

/// An API that has never heard of the key would refuse a preflight that names it.
void write_without_key(http::Link& link, const core::Policy& policy, const Header& asked) {
  std::string others;
  for_each_item(asked.value, ',', [&](std::string_view name) {
    if (!core::is_key_header(policy, name)) others.append(others.empty() ? "" : ",").append(name);
  });
  if (!others.empty()) link.write_header(asked.name, others);
}

}  // namespace

void Visit::write_request(http::Link& link) const {
  const http::Request& asked = request();
  const http::Peer& peer = exchange_.peer();
  const bool trusted = std::ranges::any_of(rules_.trusted_proxies,
                                           [&](const net::Subnet& proxies) { return proxies.contains(peer.address); });
  const bool hide_key = !route().forward_key && !key_.empty();

  link.write_request_line(asked.method, asked.target);
  if (asked.host) {
    link.write_header("Host", *asked.host);
  } else {
    link.write_header("Host", route().upstream.server.text());
  }
  for (const Header& header : asked.end_to_end) {
    if (header.is(kAttemptHeader) || (!trusted && speaks_for_a_proxy(header))) continue;
    if (hide_key && core::is_key_header(policy(), header.name)) continue;
    if (header.is(kAskedHeaders)) {
      write_without_key(link, policy(), header);
    } else {
      link.write_header(header.name, header.value);
    }
  }
  if (!trusted || !find_header(asked.end_to_end, kForwardedFor)) link.write_header(kForwardedFor, peer.ip);
  if (!trusted || !find_header(asked.end_to_end, kForwardedProto)) {
    link.write_header(kForwardedProto, peer.secure ? "https" : "http");
  }
}

void Visit::write_answer(int status, std::string_view reason, std::vector<Header> headers,
                         std::optional<uint64_t> length, bool replayed) {
  constexpr auto kCacheStatuses = std::to_array<std::string_view>({"", "MISS", "HIT", "PENDING"});
  const bool cached = cache_status_ != CacheStatus::none;
  std::erase_if(headers, [&](const Header& header) {
    return header.is(core::kOutcomeHeader) || (!key_.empty() && header.is(core::kKeyHeader)) ||
           (cached && header.is(kCacheStatusHeader)) || (replayed && header.is(kReplayedHeader));
  });
  if (!key_.empty()) headers.push_back({core::kKeyHeader, key_});
  if (cached) headers.push_back({kCacheStatusHeader, kCacheStatuses[static_cast<size_t>(cache_status_)]});
  if (replayed) headers.push_back({kReplayedHeader, "true"});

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

void Visit::refuse(Problem problem) {
  if (route().reconcile) problems::expect_reconciling(problem);
  const std::string date = fmt::format("{:%a, %d %b %Y %T} GMT", fmt::gmtime(std::time(nullptr)));
  std::vector<Header> headers{
      {"Content-Type", "application/problem+json"}, {"Cache-Control", "no-store"}, {"Date", date}};
  if (!problem.retry_after.empty()) headers.push_back({"Retry-After", problem.retry_after});
  if (problem.status == 401) headers.push_back({"WWW-Authenticate", problem.challenge});
  const std::string body = problem.json();
  write_answer(problem.status, http::reason_phrase(problem.status), std::move(headers), body.size());
  exchange_.write_body(body);
  exchange_.end();
  code_ = problem.code;
  cause_ = std::move(problem.cause);
}

core::Answered Visit::summary() const {
  return {exchange_.peer().ip, request().method, request().path(), exchange_.status(), code_, cause_};
}

}  // namespace semel::gateway
