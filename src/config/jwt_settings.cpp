#include <fmt/core.h>

#include "config/addresses.hpp"
#include "config/top_settings.hpp"
#include "gateway/jwt/key_set.hpp"

namespace semel::config {
namespace {

namespace jwt = gateway::jwt;

std::string read_claim_value(const Value& value) {
  if (value.text().empty()) value.expected("the text that tokens have in this claim");
  return value.text();
}

void read_jwks_url(const Value& jwks, jwt::Settings& settings, Settings& all) {
  const http::Url& url = settings.url.emplace(read_url(jwks));
  const std::string& host = url.server.host;
  const bool loopback = host == "localhost" || host == "::1" || (host.starts_with("127.") && net::is_ip_address(host));
  if (url.tls) {
    settings.tls = all.rules.defaults.tls ? *all.rules.defaults.tls : net::TlsContext::client("");
  } else if (!loopback) {
    all.warnings.push_back(jwks.place + ": whoever can alter this traffic can pose as any caller. Use https://");
  }
}

void read_jwks_file(const Value& jwks, jwt::Settings& settings, Settings& all) {
  // As a path it would be quoted in the message, with any private key in it.
  if (jwks.text().starts_with('{')) jwks.fail("expected a file or a URL. Put the keys in a file, and name that");
  settings.file = jwks.path();
  try {
    settings.keys = std::make_shared<const jwt::KeySet>(jwt::read_key_file(settings.file));
  } catch (const std::runtime_error& error) {
    jwks.fail(fmt::format("cannot use {}: {}", settings.file, error.what()));
  }
  const std::string& left_out = settings.keys->left_out();
  if (settings.keys->size() == 0) {
    jwks.fail(fmt::format("{} has no key that can verify a token{}. Add the issuer's public RSA or EC key",
                          settings.file, left_out.empty() ? "" : " (" + left_out + ")"));
  }
  if (!left_out.empty()) all.warnings.push_back(jwks.place + ": some JWT keys are left out: " + left_out);
}

}  // namespace

void finish_jwt(Draft& draft) {
  const JwtDraft& given = draft.jwt;
  if (!given.jwks) {
    for (const std::optional<Value>& value : {given.caller, given.issuer, given.audience, given.refresh}) {
      if (value) value->fail(R"(needs the issuer's keys. Add [jwt] with jwks = "a file or URL", issuer and audience)");
    }
    return;
  }
  jwt::Settings& settings = draft.settings.rules.jwt.emplace();
  if (given.refresh) settings.refresh = given.refresh->duration(1s);
  if (given.issuer) {
    settings.issuer = read_claim_value(*given.issuer);
  } else {
    draft.settings.warnings.push_back(
        given.jwks->place + ": tokens of every issuer that signs with these keys are accepted. Set jwt.issuer");
  }
  if (given.audience) {
    for (const Value& each : given.audience->list()) settings.audiences.push_back(read_claim_value(each));
  }
  if (settings.audiences.empty()) {
    draft.settings.warnings.push_back(given.jwks->place +
                                      ": tokens that name an audience are refused. Set jwt.audience");
  }
  if (given.jwks->text().find("://") != std::string::npos) {
    read_jwks_url(*given.jwks, settings, draft.settings);
  } else {
    read_jwks_file(*given.jwks, settings, draft.settings);
  }
}

}  // namespace semel::config
