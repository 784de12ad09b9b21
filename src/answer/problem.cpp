#include "answer/problem.hpp"

#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "core/caller.hpp"
#include "core/json_limits.hpp"

namespace semel::answer {
namespace {

constexpr std::string_view kSoon = "1";
constexpr std::string_view kAfterReconciling = "3";
constexpr std::string_view kLater = "30";

std::string describe(const core::Source& source) {
  switch (source.kind) {
    case core::Source::Kind::header: return fmt::format("the {} header", source.name);
    case core::Source::Kind::cookie: return fmt::format("the {} cookie", source.name);
    case core::Source::Kind::jwt: return fmt::format("the bearer token's {} claim", source.name);
    case core::Source::Kind::json: break;
  }
  return fmt::format("{} in the JSON body", source.name);
}

Problem too_large(std::string detail) { return {"request-too-large", 413, "Request too large", std::move(detail)}; }

Problem unknown_caller(std::string detail, std::string_view challenge) {
  return {.code = "caller-unknown",
          .status = 401,
          .title = "Caller unknown",
          .detail = std::move(detail),
          .challenge = challenge};
}

Problem running(int status, std::string detail) {
  return {"in-progress", status, "Request in progress", std::move(detail), kSoon};
}

Problem in_doubt(int status, std::string_view what_happened, int original_status) {
  return {"outcome-unknown",
          status,
          "Outcome unknown",
          fmt::format("{}, so it may or may not have been carried out. Do not use a new key: retry with this one "
                      "later, or ask the API's operator.",
                      what_happened),
          kLater,
          original_status};
}

Problem nothing_sent(std::string_view code, std::string_view title, std::string_view why, std::string cause) {
  return {code,
          503,
          title,
          fmt::format("{}. This request was not sent to the API; retry it with the same key.", why),
          kSoon,
          0,
          std::move(cause)};
}

Problem overloaded(std::string_view cause) {
  return nothing_sent("overloaded", "Overloaded", fmt::format("Semel is at a limit: {}", cause), std::string(cause));
}

}  // namespace

std::string Problem::json(Headers request) const {
  std::string text = fmt::format(
      R"({{"type":"urn:semel:error:{0}","title":"{1}","status":{2},"detail":{3},"code":"{0}","retryable":{4})", code,
      title, status, boost::json::serialize(boost::json::string_view(detail)), !retry_after.empty());
  if (original_status != 0) text += fmt::format(R"(,"original_status":{})", original_status);
  // stripe-node takes any body that has no `error` for a success, whatever its status.
  if (find_header(request, "User-Agent").value_or("").starts_with("Stripe/")) {
    text += fmt::format(R"(,"error":{{"code":"{}","message":{}}})", code,
                        boost::json::serialize(boost::json::string_view(detail)));
  }
  return text + "}\n";
}

std::vector<Header> Problem::headers() const {
  std::vector<Header> lines{{"Content-Type", "application/problem+json"}};
  if (!retry_after.empty()) lines.push_back({"Retry-After", retry_after});
  if (status == 401) lines.push_back({"WWW-Authenticate", challenge});
  return lines;
}

namespace problems {

Problem key_missing(const core::Policy& policy) {
  return {"key-missing", 400, "Idempotency key missing",
          fmt::format("This request needs an idempotency key. Send a new UUID as {}, and the same one in each retry.",
                      describe(policy.key.front()))};
}

Problem key_invalid(const core::Policy& policy, std::string_view cause) {
  const bool uuid = policy.key_format == core::KeyFormat::uuid;
  return {"key-invalid", 400, "Idempotency key invalid",
          fmt::format("The idempotency key cannot be used: {}. Send one key, {}.", cause,
                      uuid ? "a UUID" : "of 1 to 255 printable ASCII characters")};
}

Problem payload_mismatch(const core::Policy& policy) {
  return {"payload-mismatch", policy.mismatch_status, "Request differs from the original",
          "This key was first used with another query, media type or body. Send the original request to learn its "
          "result, or use a new key if this is a new operation."};
}

Problem caller_unknown(const core::Policy& policy) {
  std::string needed;
  for (const core::Source& source : policy.caller) needed += (needed.empty() ? "" : " and ") + describe(source);
  return unknown_caller(fmt::format("Keys belong to a caller, who is known by {}. Send that, with one value.", needed),
                        core::needs_token(policy) ? "Bearer" : "Semel");
}

Problem token_refused(std::string_view cause, bool has_token) {
  return unknown_caller(fmt::format("Keys belong to a caller, who is known by a bearer token, but {}. Send a valid "
                                    "one with the same key, since an earlier request may have run.",
                                    cause),
                        has_token ? R"(Bearer error="invalid_token")" : "Bearer");
}

Problem token_keys_unavailable(std::string_view cause) {
  return nothing_sent("upstream-unreachable", "Token issuer unreachable",
                      "The gateway cannot get the keys that verify the bearer token",
                      fmt::format("jwt.jwks: {}", cause));
}

Problem caller_mismatch() {
  return {"caller-mismatch", 403, "Key was used with other credentials",
          "This key was first used with other credentials, and that request may have run. Do not use a new key, which "
          "could run it twice: retry with the original credentials. Semel's `caller` setting allows credentials "
          "to change between retries."};
}

Problem in_progress() {
  return running(409, "The first request with this key is still running. Retry with the same key.");
}

Problem still_running() {
  return running(504, "The API has not answered yet, and the request goes on. Retry with the same key for its result.");
}

Problem outcome_unknown(int original_status) {
  return in_doubt(409, "The first request with this key ended without a definite answer", original_status);
}

Problem no_whole_answer(std::string_view cause, int original_status) {
  return in_doubt(502, fmt::format("The request was sent, but the API gave no whole answer ({})", cause),
                  original_status);
}

Problem response_not_kept(int original_status) {
  return {"response-not-kept",
          410,
          "Response not kept",
          "The first request with this key was carried out, but its response was too large or is not to be kept. "
          "Do not repeat it with a new key; ask the API for the result.",
          {},
          original_status};
}

Problem request_too_large(const core::Policy& policy) {
  return too_large(fmt::format("The body is larger than the {} bytes that max_request allows. Send a smaller one.",
                               policy.max_request));
}

Problem nested_too_deeply() {
  return too_large(fmt::format("The JSON body is nested more than {} deep. Send a flatter one.", core::kMaxJsonDepth));
}

Problem upstream_failed(http::Error error) {
  return {"upstream-failed",
          error.fault == http::Fault::timed_out ? 504 : 502,
          "No answer from the API",
          fmt::format("The API gave no valid answer ({}). It may have carried out the request, so check before you "
                      "repeat it.",
                      error.cause),
          {},
          0,
          std::string(error.cause)};
}

Problem upstream_unreachable(std::string_view url, std::string_view cause) {
  return nothing_sent("upstream-unreachable", "API unreachable", "The gateway cannot connect to the API",
                      fmt::format("{}: {}", url, cause));
}

Problem store_unavailable(std::string_view cause) {
  return nothing_sent("store-unavailable", "Store unavailable", fmt::format("Semel cannot use its store: {}", cause),
                      std::string(cause));
}

Problem out_of_memory_budget() { return overloaded("too many bytes are buffered"); }

Problem too_many_doubts() { return overloaded("more requests have ended in doubt than max_doubts allows"); }

Problem backlog_full() { return overloaded("too much accepted work is waiting"); }

Problem job_not_confirmed(std::string_view cause) {
  Problem problem = store_unavailable(cause);
  // A worker may be quicker than the undoing of a write that got no reply.
  problem.detail = fmt::format(
      "Semel cannot use its store: {}. Retry with the same key, which also tells whether the work was accepted.",
      cause);
  return problem;
}

Problem rolled_back(std::string_view cause) {
  Problem problem = store_unavailable(cause);
  problem.detail = fmt::format("The request's transaction was rolled back: {}. Retry it with the same key.", cause);
  return problem;
}

Problem commit_not_confirmed(std::string_view cause) {
  Problem problem = in_doubt(502, fmt::format("The request's commit was not confirmed ({})", cause), 0);
  // The retry finds either the result or a free key.
  problem.retry_after = kSoon;
  return problem;
}

Problem not_authorized(int status) {
  return {"caller-unknown", 401, "Caller unknown",
          fmt::format("The service that authorizes this route answered {}. Send credentials that it accepts.", status)};
}

Problem authorizer_unavailable(std::string_view url, std::string_view cause) {
  return nothing_sent("upstream-unreachable", "API unreachable",
                      "The service that authorizes this route gave no verdict", fmt::format("{}: {}", url, cause));
}

Problem input_not_text() {
  return {"bad-request", 400, "Bad request",
          "The body is not JSON or other UTF-8 text, or its content coding cannot be undone. Send it as text."};
}

Problem operation_unknown() {
  return {"operation-unknown", 404, "No such operation",
          "This caller has no such operation, or it has expired. GET the Location of a 202, with the credentials of "
          "its request."};
}

void expect_reconciling(Problem& problem) {
  if (problem.retry_after == kLater) problem.retry_after = kAfterReconciling;
}

Problem unreadable(http::Error error) {
  if (error.fault == http::Fault::overloaded) return overloaded(error.cause);
  if (error.fault == http::Fault::timed_out) {
    return {"request-timeout", 408, "Request too slow",
            fmt::format("The request was not read: {}. Retry it with the same key.", error.cause), kSoon};
  }
  return {"bad-request", error.fault == http::Fault::head_too_large ? 431 : 400, "Bad request",
          fmt::format("The request cannot be read: {}. Correct it and send it again.", error.cause)};
}

}  // namespace problems
}  // namespace semel::answer
