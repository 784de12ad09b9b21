#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/header.hpp"
#include "base/units.hpp"
#include "core/sha256.hpp"

namespace semel::core {

/// Names one claim of a key, and the one call to the API that it allows.
using Attempt = Bytes<16>;

std::string format_attempt(const Attempt& attempt);

/// A response that is kept for replay.
struct Response {
  std::string_view reason;
  /// As `pack_header` wrote them.
  std::string_view headers;
  std::string_view body;

  bool operator==(const Response&) const = default;
};

void pack_header(std::string& packed, const Header& header);
void unpack_headers(std::string_view packed, std::vector<Header>& headers);

/// What a store holds for an operation. It points into the text that it was made from.
struct Record {
  enum class State : uint8_t { running, done, in_doubt };

  State state = State::running;
  Attempt attempt{};
  ShortDigest credentials{};
  Digest fingerprint{};
  Time started_at{};
  /// While running: how long after its last write, by the store's clock, the holder is believed alive.
  Duration lease{};
  std::string_view key_as_sent{};
  std::string_view method{};
  std::string_view path{};
  /// The API's status, or 0 if it gave none.
  int status = 0;
  std::optional<Response> response{};

  bool operator==(const Record&) const = default;
};

std::string encode(const Record& record);

/// Nothing if the bytes are damaged or in a newer format.
std::optional<Record> decode(std::string_view bytes);

}  // namespace semel::core
