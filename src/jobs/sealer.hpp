#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/operation.hpp"

namespace semel::jobs {

using Secret = Bytes<32>;

/// Encrypts the requests that jobs store, with AES-256-GCM. Any thread may use it.
class Sealer {
 public:
  /// The first secret seals, and each can open.
  explicit Sealer(std::vector<Secret> secrets) : secrets_(std::move(secrets)) {}

  /// `nonce` must be random.
  [[nodiscard]] std::string seal(const core::OperationId& id, const Bytes<16>& nonce, std::string plain) const;

  /// Nothing if it was sealed with another secret or for another job, or has been altered.
  [[nodiscard]] std::optional<std::string> open(const core::OperationId& id, const Bytes<16>& nonce,
                                                std::string_view sealed) const;

 private:
  std::vector<Secret> secrets_;
};

}  // namespace semel::jobs
