#include "core/caller.hpp"

#include <array>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "core/canonical_number.hpp"
#include "core/json_lookup.hpp"
#include "core/json_walk.hpp"
#include "core/key.hpp"

namespace semel::core {
namespace {

constexpr auto kCredentialWords = std::to_array<std::string_view>(
    {"auth", "token", "key", "secret", "sess", "cert", "jwt", "account", "tenant", "merchant", "user"});
constexpr auto kHarmlessWords = std::to_array<std::string_view>({"user-agent", "csrf", "xsrf", "captcha"});

// Cookies that change between retries and say nothing of who is asking. A final * stands for any ending.
// Leaving out a real session cookie would show one user's response to another, so there is no plain `_ga*`, which
// would cover `_gateway_session`.
constexpr std::string_view kHarmlessCookies =
    // Analytics
    "_ga _ga_* _gat _gat_* _gac_* _gali _gaexp* _gid _gcl_* __gads __gpi __utm* _fbp _fbc _clck _clsk _uetsid _uetvid "
    "_ttp _dd_s _hj* _pk_* __hstc __hssc __hssrc hubspotutk ajs_anonymous_id ai_session ai_user optanonconsent "
    "__stripe_mid __stripe_sid "
    // Load balancers and bot filters
    "awsalb* awselb* gclb arraffinity* applicationgatewayaffinity* bigipserver* ingresscookie serverid routeid "
    "__cf_bm __cflb _cfuvid cf_clearance ak_bmsc bm_sv bm_sz _abck datadome "
    // CSRF, apart from names that say so
    ".aspnetcore.antiforgery.* __requestverificationtoken*";

bool contains_any(std::string_view name, std::span<const std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return name.find(word) != std::string_view::npos; });
}

bool is_harmless_cookie(std::string_view cookie_name) {
  static const std::vector<std::string_view> patterns = [] {
    std::vector<std::string_view> each;
    for_each_item(kHarmlessCookies, ' ', [&](std::string_view pattern) { each.push_back(pattern); });
    return each;
  }();
  const std::string name = lower(cookie_name);
  return name.find("csrf") != std::string::npos || name.find("xsrf") != std::string::npos ||
         std::ranges::any_of(patterns, [&](std::string_view pattern) {
           return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1)) : name == pattern;
         });
}

bool is_credential(const Policy& policy, std::string_view header_name) {
  // Most of a request's headers are these, and searching a name for each word is the slow part.
  constexpr auto kCommon =
      std::to_array<std::string_view>({"Host", "Content-Type", "Content-Length", "Accept", "Accept-Encoding",
                                       "Connection", "User-Agent", kKeyHeader, kOtherKeyHeader});
  if (is_key_header(policy, header_name)) return false;
  if (iequals(header_name, "Authorization") || icontains(policy.credentials, header_name)) return true;
  if (icontains(kCommon, header_name)) return false;
  const std::string name = lower(header_name);
  return contains_any(name, kCredentialWords) && !contains_any(name, kHarmlessWords);
}

/// A page that has no token often sends one of these, and its user is then known by a cookie.
bool is_bearer_token(const Header& header) {
  if (!header.is("Authorization") || !istarts_with(header.value, "Bearer ")) return false;
  const std::string_view token = trim(header.value.substr(header.value.find(' ')));
  return token != "null" && token != "undefined";
}

template <class Visit>
void for_each_cookie(Headers headers, const Visit& visit) {
  for (const Header& header : headers) {
    if (!header.is("Cookie")) continue;
    for_each_item(header.value, ';', [&](std::string_view value) {
      const std::string_view name = trim(cut(value, '='));
      visit(Header{name, trim(value)});
    });
  }
}

/// A name can tell tenants apart. Ports and addresses only tell replicas apart, and are left out.
std::string host_name(std::string_view host) {
  host = before(host, ':');
  if (host.ends_with('.')) host.remove_suffix(1);
  const bool address =
      host.starts_with('[') || std::ranges::all_of(host, [](char c) { return is_digit(c) || c == '.'; });
  return address ? "" : lower(host);
}

void add_headers(Sha256& hash, const Policy& policy, Headers headers) {
  boost::container::small_vector<Header, 8> lines;
  for (const Header& header : headers) {
    if (is_credential(policy, header.name)) lines.push_back(header);
  }
  if (lines.size() > 1) std::ranges::stable_sort(lines, {}, [](const Header& line) { return lower(line.name); });
  Packer(hash).number(lines.size());
  for (const auto& [name, value] : lines) {
    hash.field(lower(name));
    hash.field(value);
  }
}

void add_cookies(Sha256& hash, Headers headers) {
  std::vector<std::pair<std::string_view, std::string_view>> cookies;
  for_each_cookie(headers, [&](Header cookie) {
    if (!is_harmless_cookie(cookie.name)) cookies.emplace_back(cookie.name, cookie.value);
  });
  std::ranges::sort(cookies);
  for (const auto& [name, value] : cookies) {
    hash.field(name);
    hash.field(value);
  }
}

/// Of a header or a cookie. Empty unless it has one value.
std::string_view sole_value(const Source& source, Headers headers) {
  std::optional<std::string_view> value;
  bool ambiguous = false;
  const auto consider = [&](Header each) {
    if (source.kind == Source::Kind::header ? !each.is(source.name) : each.name != source.name) return;
    ambiguous = ambiguous || (value && *value != each.value);
    value = each.value;
  };
  if (source.kind == Source::Kind::header) {
    std::ranges::for_each(headers, consider);
  } else {
    for_each_cookie(headers, consider);
  }
  return ambiguous ? "" : value.value_or("");
}

/// A name is taken as it is, since many have dots in them or are URLs.
std::string claim_pointer(const std::string& claim) {
  if (claim.starts_with('/')) return claim;
  JsonPosition position;
  position.open(JsonKind::object);
  position.enter_member(claim);
  return std::string(position.pointer());
}

/// Empty unless it is a string or a number. 42, 42.0 and "42" are one caller, as they are to most APIs.
std::string claim_value(const Source& source, const Claims& claims) {
  JsonLookup lookup = look_up_json(claims.json, claim_pointer(source.name));
  if (lookup.result != JsonLookup::Result::found) return "";
  if (!lookup.is_number) return std::move(lookup.text);
  std::string scratch;
  return std::string(canonical_number(lookup.text, scratch).value_or(""));
}

}  // namespace

bool needs_token(const Policy& policy) {
  return std::ranges::count(policy.caller, Source::Kind::jwt, &Source::kind) > 0;
}

std::optional<std::string> name_caller(const Policy& policy, Headers headers, const Claims* claims) {
  std::string caller;
  for (const Source& source : policy.caller) {
    std::string claim;
    if (source.kind == Source::Kind::jwt && claims != nullptr) {
      // A claim is unique only within its issuer. No header or cookie is empty, so none can spell this.
      Packer(caller).text("");
      Packer(caller).text(claims->issuer);
      claim = claim_value(source, *claims);
    }
    const std::string_view value = source.kind == Source::Kind::jwt ? claim : sole_value(source, headers);
    if (value.empty()) return std::nullopt;
    Packer(caller).text(value);
  }
  return caller;
}

ShortDigest hash_credentials(const Policy& policy, const OperationId& id, std::string_view host, Headers headers) {
  Sha256 hash;
  hash.append(as_text(id));
  hash.field(host_name(host));
  for_each_item(headers, "X-Forwarded-Host", [&](std::string_view forwarded) {
    if (const std::string name = host_name(forwarded); !name.empty()) hash.field(name);
  });
  hash.field("");
  add_headers(hash, policy, headers);
  if (std::ranges::none_of(headers, is_bearer_token)) add_cookies(hash, headers);
  return hash.finish_short();
}

}  // namespace semel::core
