// All that can be judged of a bearer token without a key.
#pragma once

#include "core/caller.hpp"
#include "gateway/jwt/settings.hpp"

namespace semel::gateway::jwt {

/// What a token says of itself. None of it is to be believed until a `KeySet` has checked the signature.
struct Token {
  std::string algorithm;
  /// Empty if it names no key.
  std::string key_id;
  core::Claims claims;
  /// Seconds since 1970, which JWT allows to have a fraction.
  double not_before = 0;
  double expires = 0;
};

/// Each of these returns why the token is refused, or nothing. The words are fixed, so they never quote it.
std::string_view find_bearer(Headers headers, std::string_view& text);
std::string_view read_token(std::string_view text, const Settings& settings, Token& token);
std::string_view check_times(const Token& token, Time now);

}  // namespace semel::gateway::jwt
