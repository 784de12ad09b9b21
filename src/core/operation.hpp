#pragma once

#include <optional>
#include <string>

#include "core/sha256.hpp"

namespace semel::core {

/// A hash of the key, then one of all that identifies the operation. A key's operations thus share a prefix.
using OperationId = Bytes<32>;

/// A place in a trace, as in W3C's `traceparent`.
struct Trace {
  static constexpr uint8_t kSampled = 1;
  static constexpr uint8_t kRandom = 2;

  Bytes<16> id{};
  Bytes<8> span{};
  uint8_t flags = 0;

  [[nodiscard]] bool sampled() const { return (flags & kSampled) != 0; }
  bool operator==(const Trace&) const = default;
};

/// One request, reduced to what guarding needs.
struct Operation {
  OperationId id{};
  /// Zero where the policy names callers, since each then has operations of its own.
  ShortDigest credentials{};
  Digest fingerprint{};
  std::string key_as_sent;
  std::string method;
  std::string path;
  std::optional<Trace> trace{};
};

struct Identity {
  std::string_view space;
  std::string_view canonical_key;
  std::string_view method;
  std::string_view normal_path;
  std::string_view caller;
  /// What a route has only observed must never be replayed, or hold up a request.
  bool observed = false;
};

/// What the ids of all of a key's operations begin with.
ShortDigest key_prefix(std::string_view space, std::string_view canonical_key);

OperationId operation_id(const Identity& identity);

/// The same with the key of `other`, in place of the identity's namespace and key.
OperationId id_with_key_of(const OperationId& other, const Identity& identity);

}  // namespace semel::core
