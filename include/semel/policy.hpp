#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace semel {

/// What becomes of a key once its handler has run.
enum class Outcome : std::uint8_t { keep, release, doubt };

enum class KeyFormat : std::uint8_t { any, uuid };
enum class Fingerprint : std::uint8_t { semantic, bytes, none };
enum class OnDoubt : std::uint8_t { hold, retry };
enum class OnStoreDown : std::uint8_t { refuse, local, pass };

/// How one route is guarded. Each member has the meaning and the default of the gateway's setting of that name.
struct Policy {
  static constexpr std::chrono::milliseconds kForever = std::chrono::days(36525);

  struct Rate {
    std::size_t count;
    std::chrono::milliseconds per;
  };

  /// Its name in events. It is no part of an operation's identity.
  std::string route = "default";
  std::vector<std::string> methods{"POST", "PATCH"};
  /// `header:NAME` or `json:/pointer`. The first that is present wins.
  std::vector<std::string> key{"header:Idempotency-Key", "header:X-Idempotency-Key"};
  bool require_key = false;
  KeyFormat key_format = KeyFormat::any;

  /// `header:NAME` or `cookie:NAME`. Together they name the caller, so a client must be unable to forge them.
  std::vector<std::string> caller{};
  /// More headers that a retry must not change, while `caller` is empty.
  std::vector<std::string> credentials{};

  std::chrono::milliseconds ttl = std::chrono::hours(24);
  std::chrono::milliseconds doubt_ttl = std::chrono::days(30);

  Fingerprint fingerprint = Fingerprint::semantic;
  /// JSON pointers that are left out of the fingerprint.
  std::vector<std::string> ignore{};
  int mismatch_status = 400;

  std::chrono::milliseconds wait{0};
  std::chrono::milliseconds lease = std::chrono::seconds(30);

  /// By status or class, as in `{{"402", Outcome::keep}, {"5xx", Outcome::release}}`.
  std::map<std::string, Outcome> outcomes{};
  OnDoubt on_doubt = OnDoubt::hold;
  std::optional<Rate> max_doubts{};

  bool keep_response = true;
  bool replay_cookies = false;
  OnStoreDown on_store_down = OnStoreDown::refuse;
  std::size_t max_request = std::size_t{32} << 20;
  std::size_t max_response = std::size_t{4} << 20;
};

}  // namespace semel
