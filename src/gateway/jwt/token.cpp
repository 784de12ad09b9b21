#include "gateway/jwt/token.hpp"

#include "gateway/jwt/encoding.hpp"
#include "gateway/jwt/key_set.hpp"

namespace semel::gateway::jwt {
namespace {

constexpr size_t kMaxTokenBytes = 16 * kKiB;
/// How far the issuer's clock may be from this one.
constexpr Duration kLeeway = 5s;
constexpr std::string_view kNotJwt = "the bearer token is not a signed JWT, or repeats a member";

std::string_view read_token_header(const boost::json::object& header, Token& token) {
  token.algorithm = text_of(header, "alg");
  token.key_id = text_of(header, "kid");
  if (!is_known_algorithm(token.algorithm)) return "the token's algorithm is not one of the RS, PS and ES families";
  // Semel knows no extension, and one that is listed there must not be ignored (RFC 7515, 4.1.11).
  return header.contains("crit") ? "the token needs an extension (crit) that is not supported" : "";
}

std::string_view read_times(const boost::json::object& claims, Token& token) {
  const boost::json::value* expires = claims.if_contains("exp");
  const boost::json::value* not_before = claims.if_contains("nbf");
  if (expires == nullptr) return "the token has no expiry time (exp)";
  if (!expires->is_number() || (not_before != nullptr && !not_before->is_number())) {
    return "the token's exp or nbf is not a number";
  }
  token.expires = expires->to_number<double>();
  if (not_before != nullptr) token.not_before = not_before->to_number<double>();
  return "";
}

std::string_view check_audience(const boost::json::object& claims, const Settings& settings) {
  const boost::json::value* audience = claims.if_contains("aud");
  // A token that names an audience is for nobody else (RFC 7519, 4.1.3).
  if (settings.audiences.empty()) {
    return audience == nullptr ? "" : "the token names an audience (aud), and the gateway has no jwt.audience";
  }
  const auto is_named = [&](const std::string& own) { return audience != nullptr && is_or_has(*audience, own); };
  return std::ranges::any_of(settings.audiences, is_named) ? "" : "the token is not for this audience (aud)";
}

}  // namespace

std::string_view find_bearer(Headers headers, std::string_view& text) {
  constexpr std::string_view kScheme = "Bearer ";
  const std::string_view line = find_header(headers, "Authorization").value_or("");
  if (std::ranges::any_of(headers, [&](Header each) { return each.is("Authorization") && each.value != line; })) {
    return "the request has two Authorization lines that differ";
  }
  if (!istarts_with(line, kScheme)) return "the request has no bearer token";
  text = trim(line.substr(kScheme.size()));
  return text.size() > kMaxTokenBytes ? "the token is larger than 16 KiB" : "";
}

std::string_view read_token(std::string_view text, const Settings& settings, Token& token) {
  if (std::ranges::count(text, '.') != 2) return kNotJwt;
  const auto header = parse_object(decode_base64url(cut(text, '.')).value_or(""));
  token.claims.json = decode_base64url(cut(text, '.')).value_or("");
  const auto claims = parse_object(token.claims.json);
  if (!header || !claims) return kNotJwt;
  if (const std::string_view cause = read_token_header(*header, token); !cause.empty()) return cause;
  if (!decode_base64url(text)) return kNotJwt;
  if (const std::string_view cause = read_times(*claims, token); !cause.empty()) return cause;

  token.claims.issuer = text_of(*claims, "iss");
  if (!settings.issuer.empty() && token.claims.issuer != settings.issuer) {
    return "the token is not from the expected issuer (iss)";
  }
  return check_audience(*claims, settings);
}

std::string_view check_times(const Token& token, Time now) {
  const auto seconds = [](Time time) { return std::chrono::duration<double>(time.time_since_epoch()).count(); };
  if (seconds(now - kLeeway) >= token.expires) return "the token has expired";
  return seconds(now + kLeeway) < token.not_before ? "the token is not valid yet (nbf)" : "";
}

}  // namespace semel::gateway::jwt
