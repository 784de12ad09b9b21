#include "admin/admin.hpp"

#include <openssl/crypto.h>

#include "admin/call.hpp"

namespace semel::admin {
namespace {

void send_answer(http::Exchange& exchange, Answer answer) {
  answer.headers.insert(answer.headers.end(), {{"Content-Type", answer.content_type},
                                               {"Cache-Control", "no-store"},
                                               {"X-Content-Type-Options", "nosniff"},
                                               {"X-Frame-Options", "DENY"},
                                               {"Cross-Origin-Resource-Policy", "same-origin"}});
  if (answer.status == 401) answer.headers.push_back({"WWW-Authenticate", "Bearer"});
  exchange.write_head(answer.status, http::reason_phrase(answer.status), answer.headers, answer.body.size());
  exchange.write_body(answer.body);
  exchange.end();
}

net::Task<Answer> at_once(Answer answer) { co_return answer; }

Answer no_such_path() {
  return problem(404, "this is Semel's admin listener, and it has no such path. /api/openapi.json describes its API");
}

Answer method_must_be(std::string_view method) {
  Answer answer = problem(405, "use " + std::string(method));
  answer.headers.push_back({"Allow", method == "GET" ? "GET, HEAD" : method});
  return answer;
}

/// What stands for `{id}`, if the path fits the pattern.
std::optional<std::string_view> match_path(std::string_view pattern, std::string_view path) {
  std::string_view id;
  while (!pattern.empty() || !path.empty()) {
    const std::string_view wanted = cut(pattern, '/');
    const std::string_view segment = cut(path, '/');
    if (wanted == "{id}" && !segment.empty()) {
      id = segment;
    } else if (wanted != segment) {
      return std::nullopt;
    }
  }
  return id;
}

core::Digest digest_of(std::string_view token) {
  core::Sha256 hash;
  hash.append(token);
  return hash.finish();
}

}  // namespace

Admin::Admin() {
  add_page("/healthz", [] { return Answer{.body = "ok\n"}; });
  add_page("/readyz", [this] { return ready_ ? Answer{.body = "ok\n"} : Answer{.status = 503, .body = "draining\n"}; });
}

void Admin::add_page(std::string path, Page page) {
  add_live_page(std::move(path), [page = std::move(page)] { return at_once(page()); });
}

void Admin::add_live_page(std::string path, LivePage page) { pages_.emplace(std::move(path), std::move(page)); }

void Admin::add_endpoint(std::string_view method, std::string_view path, Endpoint endpoint) {
  routes_.push_back({std::string(method), std::string(path), std::move(endpoint)});
}

void Admin::use_token(std::string_view token) { token_digest_ = digest_of(token); }

net::Task<> Admin::handle(http::Exchange& exchange) {
  const http::Request& request = exchange.request();
  const std::string_view method = request.method == "HEAD" ? "GET" : request.method;
  if (!request.path().starts_with("/api/")) {
    Answer answer = co_await show_page(method, request.path());
    send_answer(exchange, std::move(answer));
  } else if (!has_token(request)) {
    send_answer(exchange, problem(401, "send this gateway's admin token as Authorization: Bearer TOKEN"));
  } else if (method != "GET" && !can_record_()) {
    send_answer(exchange, problem(503,
                                  "too many operators' actions wait to be recorded, so nothing was changed. Restore "
                                  "the audit trail or the reader of the log"));
  } else {
    Answer answer = co_await call_endpoint(method, exchange);
    send_answer(exchange, std::move(answer));
  }
}

void Admin::refuse(http::Exchange& exchange, http::Error error) {
  send_answer(exchange, problem(error.fault == http::Fault::overloaded ? 503 : 400, error.cause));
}

net::Task<Answer> Admin::show_page(std::string_view method, std::string_view path) const {
  const auto page = pages_.find(path);
  if (page == pages_.end()) return at_once(no_such_path());
  return method == "GET" ? page->second() : at_once(method_must_be("GET"));
}

bool Admin::has_token(const http::Request& request) const {
  std::string_view credentials = find_header(request.headers, "Authorization").value_or("");
  if (!token_digest_ || !iequals(cut(credentials, ' '), "Bearer")) return false;
  // Digests have one length, so the time that this takes does not even tell the token's.
  const core::Digest offered = digest_of(trim(credentials));
  return CRYPTO_memcmp(offered.data(), token_digest_->data(), offered.size()) == 0;
}

net::Task<Answer> Admin::call_endpoint(std::string_view method, http::Exchange& exchange) const {
  std::string_view other_method;
  for (const Route& route : routes_) {
    const std::optional<std::string_view> id = match_path(route.path, exchange.request().path());
    if (id) other_method = route.method;
    if (!id || route.method != method) continue;
    Call call;
    call.id = *id;
    std::optional<Answer> refusal = co_await read_call(exchange, call);
    if (refusal) co_return std::move(*refusal);
    co_return co_await route.endpoint(call);
  }
  co_return other_method.empty() ? no_such_path() : method_must_be(other_method);
}

}  // namespace semel::admin
