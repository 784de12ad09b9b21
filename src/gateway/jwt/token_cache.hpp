#pragma once

#include <unordered_map>

#include "gateway/jwt/token.hpp"

namespace semel::gateway::jwt {

/// Tokens whose signatures were good, by their text. When the newer half is full the older is dropped, and a token
/// that is used moves to the newer.
class TokenCache {
 public:
  /// Null if it is not here.
  std::shared_ptr<const Token> find(std::string_view text) {
    if (const auto found = newer_.find(text); found != newer_.end()) return found->second;
    const auto found = older_.find(text);
    if (found == older_.end()) return nullptr;
    std::shared_ptr<const Token> token = found->second;
    add(text, token);
    return token;
  }

  void add(std::string_view text, const std::shared_ptr<const Token>& token) {
    if (newer_bytes_ >= kMaxBytes / 2) {
      older_ = std::exchange(newer_, {});
      newer_bytes_ = 0;
    }
    newer_.emplace(text, token);
    newer_bytes_ += text.size() + token->claims.json.size() + kBytesPerEntry;
  }

 private:
  static constexpr size_t kMaxBytes = 32 * kMiB;
  static constexpr size_t kBytesPerEntry = 384;

  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  using Tokens = std::unordered_map<std::string, std::shared_ptr<const Token>, Hash, std::equal_to<>>;

  Tokens newer_;
  Tokens older_;
  size_t newer_bytes_ = 0;
};

}  // namespace semel::gateway::jwt
