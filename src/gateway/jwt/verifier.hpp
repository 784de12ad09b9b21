#pragma once

#include "gateway/jwt/key_keeper.hpp"
#include "gateway/jwt/token_cache.hpp"

namespace semel::gateway::jwt {

struct Verified {
  enum class Result : uint8_t {
    valid,
    no_token,
    invalid,
    /// The token may be valid, but the keys that would show it cannot be had.
    no_keys,
  };

  Result result = Result::valid;
  /// Only if it is valid.
  std::shared_ptr<const core::Claims> claims{};
  /// It never quotes the token. With `no_keys` it is for the log only.
  std::string cause{};
};

/// Verifies the bearer tokens of one loop, under one version of the settings.
class Verifier : Pinned {
 public:
  Verifier(Settings settings, KeyKeeper& keeper);
  ~Verifier();

  /// Waits only if the token's key is unknown, and then for the keeper's next reading.
  net::Task<Verified> verify(Headers headers);

 private:
  net::Task<Verified> check_signature(std::string_view text, std::shared_ptr<const Token> token);
  void catch_up();

  Settings settings_;
  KeyKeeper& keeper_;
  KeyKeeper::State known_;
  TokenCache cache_;
  net::Event changed_;
  net::Doorbell bell_{[this] { catch_up(); }};
};

}  // namespace semel::gateway::jwt
