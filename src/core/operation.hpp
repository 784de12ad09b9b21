#pragma once

#include <string>

#include "core/sha256.hpp"

namespace semel::core {

/// A hash of the key, then one of all that identifies the operation. A key's operations thus share a prefix.
using OperationId = Bytes<32>;

/// One request, reduced to what guarding needs.
struct Operation {
  OperationId id{};
  /// Zero where the policy names callers, since each then has operations of its own.
  ShortDigest credentials{};
  Digest fingerprint{};
  std::string key_as_sent;
  std::string method;
  std::string path;
};

struct Identity {
  std::string_view space;
  std::string_view canonical_key;
  std::string_view method;
  std::string_view normal_path;
  std::string_view caller;
};

OperationId operation_id(const Identity& identity);

}  // namespace semel::core
