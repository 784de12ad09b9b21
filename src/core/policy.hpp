#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"

namespace semel::core {

/// What becomes of a key once its request has been tried.
enum class Outcome : uint8_t { keep, release, doubt };

/// A place in a request.
struct Source {
  enum class Kind : uint8_t { header, cookie, json, jwt };

  Kind kind;
  /// For `json`, a JSON pointer. For `jwt`, a claim's name, or a pointer into the claims.
  std::string name;

  bool operator==(const Source&) const = default;
};

enum class KeyFormat : uint8_t { any, uuid };
enum class FingerprintMode : uint8_t { semantic, bytes, none };
enum class OnDoubt : uint8_t { hold, retry };
enum class OnStoreDown : uint8_t { refuse, local, pass };
enum class Mode : uint8_t { sync, observe, async };

struct Rate {
  size_t count;
  Duration per;
};

inline constexpr std::string_view kKeyHeader = "Idempotency-Key";
inline constexpr std::string_view kOtherKeyHeader = "X-Idempotency-Key";

/// How requests are guarded. docs/settings.md describes each member.
struct Policy {
  /// Its name in metrics and records.
  std::string route = "default";
  Mode mode = Mode::sync;

  std::vector<std::string> methods{"POST", "PATCH"};
  std::vector<Source> key{{Source::Kind::header, std::string(kKeyHeader)},
                          {Source::Kind::header, std::string(kOtherKeyHeader)}};
  bool require_key = false;
  KeyFormat key_format = KeyFormat::any;

  std::vector<Source> caller;
  std::vector<std::string> credentials;

  FingerprintMode fingerprint = FingerprintMode::semantic;
  std::vector<std::string> ignore;
  int mismatch_status = 400;

  Duration ttl = 24h;
  Duration doubt_ttl = std::chrono::days(30);
  Duration wait = 0s;
  Duration lease = 30s;

  /// By status, or by its first digit for a whole class.
  std::map<int, Outcome> outcomes;
  OnDoubt on_doubt = OnDoubt::hold;
  std::optional<Rate> max_doubts;
  OnStoreDown on_store_down = OnStoreDown::refuse;

  bool keep_response = true;
  bool replay_cookies = false;
  size_t max_request = 32 * kMiB;
  size_t max_response = 4 * kMiB;

  [[nodiscard]] bool observes() const { return mode == Mode::observe; }
};

}  // namespace semel::core
