#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/pinned.hpp"
#include "base/units.hpp"

namespace semel::gateway::jwt {

struct Token;

inline constexpr size_t kMaxKeySetBytes = 1 * kMiB;

enum class Signature : uint8_t {
  good,
  /// The key that the token names did not make it.
  bad,
  /// No key here made it, but a newer set may have the one that did.
  unknown_key,
};

/// The keys of a JWKS (RFC 7517) that can verify signatures. It never changes, and any thread may use it.
class KeySet : Pinned {
 public:
  /// Throws `std::runtime_error` unless `json` is a JWKS. A key that cannot be used is left out.
  explicit KeySet(std::string_view json);
  ~KeySet();

  [[nodiscard]] size_t size() const;

  /// Which keys were left out, and why. Keys for encryption are not worth a mention.
  [[nodiscard]] const std::string& left_out() const { return left_out_; }

  /// `token` was read from `text`.
  [[nodiscard]] Signature check(std::string_view text, const Token& token) const;

 private:
  struct Key;

  std::vector<Key> keys_;
  std::string left_out_;
};

bool is_known_algorithm(std::string_view name);

/// Blocks. Throws `std::runtime_error`.
std::string read_key_file(const std::string& file);

}  // namespace semel::gateway::jwt
