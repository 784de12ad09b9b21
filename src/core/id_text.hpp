#pragma once

#include "base/text.hpp"
#include "core/operation.hpp"

namespace semel::core {

/// Nothing unless `text` is 64 hex digits.
inline std::optional<OperationId> parse_id(std::string_view text) {
  const std::optional<std::string> bytes = from_hex(text);
  if (!bytes || bytes->size() != sizeof(OperationId)) return std::nullopt;
  return Unpacker(*bytes).bytes<sizeof(OperationId)>();
}

}  // namespace semel::core
