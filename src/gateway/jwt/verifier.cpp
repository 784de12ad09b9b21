#include "gateway/jwt/verifier.hpp"

#include "gateway/jwt/key_set.hpp"

namespace semel::gateway::jwt {
namespace {

using Result = Verified::Result;

/// Time for the reading that is under way, which may have begun too early, and for the next.
constexpr Duration kMaxWaitForKeys = 2 * kMaxFetchTime;

Verified refused(Result result, std::string_view cause) { return {result, nullptr, std::string(cause)}; }

Verified accepted(const std::shared_ptr<const Token>& token) {
  return {Result::valid, std::shared_ptr<const core::Claims>(token, &token->claims)};
}

}  // namespace

Verifier::Verifier(Settings settings, KeyKeeper& keeper) : settings_(std::move(settings)), keeper_(keeper) {
  keeper_.subscribe(bell_);
  catch_up();
}

Verifier::~Verifier() { keeper_.unsubscribe(bell_); }

void Verifier::catch_up() {
  KeyKeeper::State latest = keeper_.state();
  if (latest.keys != known_.keys) cache_ = {};
  known_ = std::move(latest);
  changed_.notify();
}

net::Task<Verified> Verifier::verify(Headers headers) {
  std::string_view text;
  std::string_view cause = find_bearer(headers, text);
  if (!cause.empty()) co_return refused(text.empty() ? Result::no_token : Result::invalid, cause);

  if (const std::shared_ptr<const Token> cached = cache_.find(text)) {
    cause = check_times(*cached, net::system_time());
    co_return cause.empty() ? accepted(cached) : refused(Result::invalid, cause);
  }
  // The signature comes last, so that a token that no key could save costs neither arithmetic nor a fetch.
  const auto token = std::make_shared<Token>();
  cause = read_token(text, settings_, *token);
  if (cause.empty()) cause = check_times(*token, net::system_time());
  if (!cause.empty()) co_return refused(Result::invalid, cause);
  net::Task<Verified> checking = check_signature(text, token);
  co_return co_await checking;
}

net::Task<Verified> Verifier::check_signature(std::string_view text, std::shared_ptr<const Token> token) {
  const auto check = [&] { return known_.keys ? known_.keys->check(text, *token) : Signature::unknown_key; };
  Signature signature = check();
  if (signature == Signature::unknown_key) {
    // A 401 tells the client not to retry, so only keys that were read after the token came can justify it.
    const uint64_t earlier = keeper_.state().reading;
    const uint64_t decisive = keeper_.ask_for_reading();
    const net::Deadline deadline = net::after(kMaxWaitForKeys);
    do {
      const bool in_time = co_await changed_.wait(deadline);
      if (!in_time) co_return refused(Result::no_keys, "they did not arrive in time");
      signature = check();
      const bool failed = known_.reading > earlier && !known_.failure.empty();
      if (signature == Signature::unknown_key && (failed || (known_.reading >= decisive && !known_.keys))) {
        co_return refused(Result::no_keys, known_.failure);
      }
    } while (signature == Signature::unknown_key && known_.reading < decisive);
  }
  if (signature == Signature::bad) co_return refused(Result::invalid, "the token's signature is not valid");
  if (signature == Signature::unknown_key) {
    co_return refused(Result::invalid, "the token's signature is not from any usable key of the issuer");
  }
  cache_.add(text, token);
  co_return accepted(token);
}

}  // namespace semel::gateway::jwt
