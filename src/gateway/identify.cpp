#include "gateway/identify.hpp"

#include "answer/identity.hpp"
#include "core/caller.hpp"
#include "core/fingerprint.hpp"
#include "gateway/jwt/verifier.hpp"

namespace semel::gateway {
namespace {

using KeyResult = core::KeySearch::Result;

core::Operation operation_for(const Visit& visit, const core::Key& key, std::string_view caller) {
  const http::Request& request = visit.request();
  const answer::Addressing addressing{visit.rules().space, request.method, request.path(), request.host.value_or(""),
                                      request.headers};
  return answer::operation_for(visit.policy(), addressing, key, caller);
}

Problem problem_of(const jwt::Verified& token) {
  if (token.result == jwt::Verified::Result::no_keys) return problems::token_keys_unavailable(token.cause);
  return problems::token_refused(token.cause, token.result != jwt::Verified::Result::no_token);
}

net::Task<std::optional<Problem>> search_body(Visit& visit, BufferedBody& body, core::KeySearch& search) {
  const Headers headers = visit.request().headers;
  std::optional<Problem> problem = co_await body.read();
  // A large upload that is not JSON has no key in it, and may pass like any other.
  if (problem && (!body.too_large() || core::is_json(headers))) co_return problem;
  const std::string_view searched = problem ? std::string_view() : body.bytes();
  net::Task<> searching = body.work_through([&] { search = core::find_key(visit.policy(), headers, searched); });
  co_await searching;
  co_return std::nullopt;
}

net::Task<std::optional<Problem>> give_to_caller(Visit& visit, Identified& identified, std::string_view caller,
                                                 core::Operation& operation) {
  guard::Handled read{guard::Handled::Result::no_record};
  if (!visit.policy().observes()) read = co_await visit.guard().clerk().read(operation.id);
  answer::Earlier earlier = answer::judge_earlier(visit.policy(), read);
  if (!earlier.stands) operation = operation_for(visit, identified.search.key, caller);
  co_return std::move(earlier.problem);
}

}  // namespace

net::Task<Named> name_caller(const Lane& lane, Headers headers) {
  jwt::Verified token;
  if (lane.verifier != nullptr) {
    token = co_await lane.verifier->verify(headers);
    if (!token.claims) co_return Named{.problem = problem_of(token)};
  }
  std::optional<std::string> caller = core::name_caller(lane.route->policy, headers, token.claims.get());
  if (!caller) co_return Named{.problem = problems::caller_unknown(lane.route->policy)};
  co_return Named{std::move(*caller), std::move(token.claims)};
}

net::Task<std::optional<Problem>> identify(Visit& visit, BufferedBody& body, Identified& identified) {
  const http::Request& request = visit.request();
  const core::Policy& policy = visit.policy();
  core::KeySearch& search = identified.search;
  std::optional<Problem> problem;
  search = core::find_key(policy, request.headers, std::nullopt);
  if (search.result == KeyResult::needs_body) problem = co_await search_body(visit, body, search);
  if (problem) co_return problem;
  if (search.result != KeyResult::found) co_return answer::problem_of(search, policy);
  visit.trace().note_key(search.key.as_sent);
  if (!policy.observes()) visit.set_key(search.key.as_sent);

  Named named;
  if (!policy.caller.empty()) named = co_await name_caller(visit.lane(), request.headers);
  if (named.problem) co_return std::move(named.problem);
  identified.claims = std::move(named.claims);
  problem = co_await body.read();
  if (problem) co_return problem;

  core::Operation& operation = identified.operation.emplace(operation_for(visit, search.key, ""));
  if (!named.caller.empty()) problem = co_await give_to_caller(visit, identified, named.caller, operation);
  if (problem) co_return problem;
  std::optional<core::Digest> fingerprint;
  net::Task<> hashing = body.work_through(
      [&] { fingerprint = core::fingerprint(policy, operation.id, {request.query(), request.headers, body.bytes()}); });
  co_await hashing;
  if (!fingerprint) co_return problems::nested_too_deeply();
  operation.fingerprint = *fingerprint;
  operation.trace = visit.trace().place();
  co_return std::nullopt;
}

}  // namespace semel::gateway
