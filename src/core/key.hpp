#pragma once

#include <optional>
#include <string>

#include "base/header.hpp"
#include "core/policy.hpp"

namespace semel::core {

struct Key {
  std::string as_sent;
  /// The same for all spellings of one key.
  std::string canonical;
};

struct KeySearch {
  enum class Result : uint8_t { found, missing, invalid, too_deep, needs_body };

  Result result;
  Key key{};
  /// Why it is invalid.
  std::string cause{};
};

/// Looks where the policy says. Without a `body`, it stops at the first source that would need one.
KeySearch find_key(const Policy& policy, Headers headers, std::optional<std::string_view> body);

/// The keys that a text can stand for. Quotes enclose a key in a header, but are part of one that came from JSON.
std::vector<std::string> canonical_keys(std::string_view spelling);

bool is_uuid(std::string_view text);

/// Whether the policy takes keys from this header.
bool is_key_header(const Policy& policy, std::string_view name);

}  // namespace semel::core
