#include "gateway/jwt/key_set.hpp"

#include <filesystem>
#include <fstream>

#include <cjose/jws.h>
#include <fmt/core.h>
#include <openssl/err.h>

#include "gateway/jwt/encoding.hpp"
#include "gateway/jwt/token.hpp"

namespace semel::gateway::jwt {
namespace {

using boost::json::object;
using PublicKey = std::shared_ptr<cjose_jwk_t>;

constexpr size_t kMaxKeys = 1000;
constexpr size_t kMaxKeysMentioned = 8;
/// Bounds the work for a token that names no key.
constexpr size_t kMaxKeysTried = 8;
constexpr size_t kFewestRsaBits = 2048;
constexpr size_t kMostRsaBits = 8192;

/// A key decides how it is used, and a token cannot choose otherwise. So `none` and HMAC are not here.
struct Algorithm {
  std::string_view name;
  std::string_view key_type;
  std::string_view curve_name{};
  cjose_jwk_ec_curve curve = CJOSE_JWK_EC_INVALID;
};

constexpr auto kAlgorithms = std::to_array<Algorithm>({
    {"RS256", "RSA"},
    {"RS384", "RSA"},
    {"RS512", "RSA"},
    {"PS256", "RSA"},
    {"PS384", "RSA"},
    {"PS512", "RSA"},
    {"ES256", "EC", "P-256", CJOSE_JWK_EC_P_256},
    {"ES384", "EC", "P-384", CJOSE_JWK_EC_P_384},
    {"ES512", "EC", "P-521", CJOSE_JWK_EC_P_521},
});

bool is_for_verifying(const object& jwk) {
  const boost::json::value* operations = jwk.if_contains("key_ops");
  return (!jwk.contains("use") || text_of(jwk, "use") == "sig") &&
         (operations == nullptr || is_or_has(*operations, "verify"));
}

std::vector<Algorithm> algorithms_of(const object& jwk) {
  std::vector<Algorithm> fitting;
  std::ranges::copy_if(kAlgorithms, std::back_inserter(fitting), [&](const Algorithm& each) {
    return each.key_type == text_of(jwk, "kty") && each.curve_name == text_of(jwk, "crv") &&
           (!jwk.contains("alg") || each.name == text_of(jwk, "alg"));
  });
  if (fitting.empty()) throw std::runtime_error("is not an RSA or EC key for an RS, PS or ES algorithm");
  return fitting;
}

/// Big-endian. Issuers differ on leading zeros, so those are dropped.
std::vector<uint8_t> big_number(const object& jwk, std::string_view name) {
  std::string bytes = decode_base64url(text_of(jwk, name)).value_or("");
  bytes.erase(0, bytes.find_first_not_of('\0'));
  if (bytes.empty()) throw std::runtime_error(fmt::format("has no valid {}", name));
  return {bytes.begin(), bytes.end()};
}

PublicKey own_key(cjose_jwk_t* key) {
  ERR_clear_error();
  if (key == nullptr) throw std::runtime_error("is not a valid public key");
  return {key, cjose_jwk_release};
}

PublicKey import_rsa(const object& jwk) {
  std::vector<uint8_t> modulus = big_number(jwk, "n");
  std::vector<uint8_t> exponent = big_number(jwk, "e");
  if (8 * modulus.size() < kFewestRsaBits || 8 * modulus.size() > kMostRsaBits) {
    throw std::runtime_error(fmt::format("does not have {} to {} bits", kFewestRsaBits, kMostRsaBits));
  }
  if (exponent == std::vector<uint8_t>{1}) throw std::runtime_error("has the exponent 1, with which anyone can sign");
  cjose_jwk_rsa_keyspec spec{};
  spec.n = modulus.data();
  spec.nlen = modulus.size();
  spec.e = exponent.data();
  spec.elen = exponent.size();
  return own_key(cjose_jwk_create_RSA_spec(&spec, nullptr));
}

PublicKey import_ec(const object& jwk, cjose_jwk_ec_curve curve) {
  std::vector<uint8_t> x = big_number(jwk, "x");
  std::vector<uint8_t> y = big_number(jwk, "y");
  const cjose_jwk_ec_keyspec spec{
      .crv = curve, .d = nullptr, .dlen = 0, .x = x.data(), .xlen = x.size(), .y = y.data(), .ylen = y.size()};
  return own_key(cjose_jwk_create_EC_spec(&spec, nullptr));
}

bool is_signed_by(std::string_view text, const PublicKey& key) {
  const std::unique_ptr<cjose_jws_t, decltype(&cjose_jws_release)> signed_text(
      cjose_jws_import(text.data(), text.size(), nullptr), cjose_jws_release);
  cjose_err error{};
  const bool good = signed_text && cjose_jws_verify(signed_text.get(), key.get(), &error);
  // What is left in OpenSSL's queue would be taken for a failure of this thread's next TLS call.
  if (!good) ERR_clear_error();
  return good;
}

}  // namespace

struct KeySet::Key {
  explicit Key(const object& jwk)
      : id(text_of(jwk, "kid")),
        algorithms(algorithms_of(jwk)),
        key(algorithms[0].key_type == "RSA" ? import_rsa(jwk) : import_ec(jwk, algorithms[0].curve)) {}

  std::string id;
  std::vector<Algorithm> algorithms;
  PublicKey key;
};

KeySet::KeySet(std::string_view json) {
  if (json.starts_with("\xEF\xBB\xBF")) json.remove_prefix(3);
  const object set = parse_object(json).value_or(object());
  const boost::json::value* listed = set.if_contains("keys");
  if (listed == nullptr || !listed->is_array()) {
    throw std::runtime_error(R"(it is not a JWKS, which is JSON in UTF-8 of the form {"keys": [...]})");
  }
  if (listed->get_array().size() > kMaxKeys) throw std::runtime_error(fmt::format("it has over {} keys", kMaxKeys));
  size_t unusable = 0;
  for (size_t place = 0; const boost::json::value& jwk : listed->get_array()) {
    ++place;
    try {
      if (!jwk.is_object()) throw std::runtime_error("is not an object");
      if (is_for_verifying(jwk.get_object())) keys_.emplace_back(jwk.get_object());
    } catch (const std::runtime_error& error) {
      if (++unusable > kMaxKeysMentioned) continue;
      left_out_ += fmt::format("{}key {} {}", left_out_.empty() ? "" : "; ", place, error.what());
    }
  }
}

KeySet::~KeySet() = default;

size_t KeySet::size() const { return keys_.size(); }

Signature KeySet::check(std::string_view text, const Token& token) const {
  const bool named = !token.key_id.empty() && std::ranges::count(keys_, token.key_id, &Key::id) > 0;
  size_t tried = 0;
  for (const Key& each : keys_) {
    const bool may_be_meant = named ? each.id == token.key_id : each.id.empty() || token.key_id.empty();
    if (!may_be_meant || std::ranges::count(each.algorithms, token.algorithm, &Algorithm::name) == 0) continue;
    if (is_signed_by(text, each.key)) return Signature::good;
    if (++tried == kMaxKeysTried) break;
  }
  return named ? Signature::bad : Signature::unknown_key;
}

bool is_known_algorithm(std::string_view name) { return std::ranges::count(kAlgorithms, name, &Algorithm::name) > 0; }

std::string read_key_file(const std::string& file) {
  // This also turns away a pipe, which would block for ever.
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(file, error);
  if (error) throw std::runtime_error("it cannot be read: " + error.message());
  if (size > kMaxKeySetBytes) throw std::runtime_error("it is larger than 1 MiB");
  std::ifstream in(file, std::ios::binary);
  if (!in) throw std::runtime_error("it cannot be read: " + std::generic_category().message(errno));
  std::string text(size, '\0');
  in.read(text.data(), std::ssize(text));
  return text;
}

}  // namespace semel::gateway::jwt
