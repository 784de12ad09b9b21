#include "gateway/guarded.hpp"

#include "core/caller.hpp"
#include "core/fingerprint.hpp"
#include "core/key.hpp"
#include "gateway/buffered_body.hpp"
#include "gateway/execution.hpp"
#include "gateway/jwt/verifier.hpp"
#include "gateway/pass_through.hpp"
#include "gateway/replay.hpp"
#include "net/offload.hpp"

namespace semel::gateway {
namespace {

using core::Verdict;
using KeyResult = core::KeySearch::Result;

template <class Work>
net::Task<> work_through(const BufferedBody& body, Work work) {
  if (body.is_heavy()) return net::compute(std::move(work));
  work();
  return {};
}

/// All but the fingerprint, which needs the body. With no `caller`, it is bound to the request's credentials.
core::Operation identify(const Visit& visit, const core::Key& key, std::string_view caller) {
  const http::Request& request = visit.request();
  core::Operation operation{
      .key_as_sent = key.as_sent,
      .method = upper(request.method),
      .path = core::normalize_path(request.path()),
  };
  operation.id = core::operation_id({visit.rules().space, key.canonical, operation.method, operation.path, caller});
  if (caller.empty()) {
    operation.credentials =
        core::hash_credentials(visit.policy(), operation.id, request.host.value_or(""), request.headers);
  }
  return operation;
}

Problem problem_of(const jwt::Verified& token) {
  if (token.result == jwt::Verified::Result::no_keys) return problems::token_keys_unavailable(token.cause);
  return problems::token_refused(token.cause, token.result != jwt::Verified::Result::no_token);
}

void refuse_for(Visit& visit, Verdict verdict, const core::Record& found) {
  if (verdict == Verdict::caller_mismatch) {
    visit.refuse(problems::caller_mismatch());
  } else if (verdict == Verdict::payload_mismatch) {
    visit.refuse(problems::payload_mismatch(visit.policy()));
  } else if (verdict == Verdict::not_kept) {
    visit.set_cache_status(CacheStatus::hit);
    visit.refuse(problems::response_not_kept(found.status));
  } else {
    visit.set_cache_status(CacheStatus::pending);
    visit.refuse(verdict == Verdict::in_doubt ? problems::outcome_unknown(found.status) : problems::in_progress());
  }
}

net::Task<> serve_keyed(Visit& visit, const core::Key& key, BufferedBody& body) {
  const http::Request& request = visit.request();
  const core::Policy& policy = visit.policy();
  visit.set_key(key.as_sent);
  jwt::Verified token;
  if (visit.verifier() != nullptr) {
    token = co_await visit.verifier()->verify(request.headers);
    if (!token.claims) co_return visit.refuse(problem_of(token));
  }
  const std::optional<std::string> caller = core::name_caller(policy, request.headers, token.claims.get());
  if (!caller) co_return visit.refuse(problems::caller_unknown(policy));
  std::optional<Problem> problem = co_await body.read();
  if (problem) co_return visit.refuse(std::move(*problem));

  core::Operation operation = identify(visit, key, "");
  if (!caller->empty()) {
    // Setting `caller` is the cure for `caller-mismatch`, and must not let the keys from before it run again.
    const store::Reply earlier = co_await visit.guard().look_up(operation.id);
    if (earlier.status != store::Reply::Status::found && policy.on_store_down == core::OnStoreDown::refuse) {
      co_return visit.refuse(problems::store_unavailable(earlier.cause));
    }
    if (!earlier.row) operation = identify(visit, key, *caller);
  }
  std::optional<core::Digest> fingerprint;
  net::Task<> hashing = work_through(body, [&] {
    fingerprint = core::fingerprint(policy, operation.id, {request.query(), request.headers, body.bytes()});
  });
  co_await hashing;
  if (!fingerprint) co_return visit.refuse(problems::nested_too_deeply());
  operation.fingerprint = *fingerprint;

  // Answers are never dropped for lack of room, so no more are asked for while they take more than there is.
  if (visit.memory().overdrawn()) co_return visit.refuse(problems::out_of_memory_budget());
  const guard::Admission admission = co_await visit.guard().admit(policy, operation);
  if (!admission.verdict) {
    visit.refuse(problems::store_unavailable(admission.cause));
  } else if (admission.claim) {
    co_await execute(visit, *admission.claim, body.bytes());
  } else if (admission.verdict == Verdict::run) {
    co_await pass_through(visit, body.bytes());
  } else if (admission.verdict == Verdict::replay) {
    co_await replay(visit, admission.found);
  } else {
    refuse_for(visit, *admission.verdict, admission.found);
  }
}

}  // namespace

net::Task<> serve_guarded(Visit& visit) {
  const Headers headers = visit.request().headers;
  const core::Policy& policy = visit.policy();
  BufferedBody body(visit);
  core::KeySearch search = core::find_key(policy, headers, std::nullopt);
  if (search.result == KeyResult::needs_body) {
    std::optional<Problem> problem = co_await body.read();
    // A large upload that is not JSON has no key in it, and may pass like any other.
    if (problem && (!body.too_large() || core::is_json(headers))) co_return visit.refuse(std::move(*problem));
    const std::string_view searched = problem ? std::string_view() : body.bytes();
    net::Task<> searching = work_through(body, [&] { search = core::find_key(policy, headers, searched); });
    co_await searching;
  }

  if (search.result == KeyResult::found) {
    co_await serve_keyed(visit, search.key, body);
  } else if (search.result == KeyResult::invalid) {
    visit.refuse(problems::key_invalid(policy, search.cause));
  } else if (search.result == KeyResult::too_deep) {
    visit.refuse(problems::nested_too_deeply());
  } else if (policy.require_key) {
    visit.refuse(problems::key_missing(policy));
  } else {
    co_await pass_through(visit, body.bytes());
  }
}

}  // namespace semel::gateway
