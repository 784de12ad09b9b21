#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/header.hpp"
#include "base/units.hpp"
#include "core/operation.hpp"

namespace semel::core {

/// Names one claim of a key, and the one call to the API that it allows.
using Attempt = Bytes<16>;

std::string format_attempt(const Attempt& attempt);

/// Sets the bits that make random bytes a version 4 UUID.
Bytes<16> as_uuid(Bytes<16> bytes);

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
  /// A `released` key is free. Its record stays only for the sake of its history.
  enum class State : uint8_t { running, done, in_doubt, released };

  State state = State::running;
  Attempt attempt{};
  ShortDigest credentials{};
  Digest fingerprint{};
  Time started_at{};
  /// How long after its last write, by the store's clock, its holder is believed alive. For a doubt, whoever is asking
  /// the API about it.
  Duration lease{};
  std::string_view key_as_sent{};
  std::string_view method{};
  std::string_view path{};
  /// The API's status, or 0 if it gave none.
  int status = 0;
  std::optional<Response> response{};
  /// Why its holder got no whole answer.
  std::string_view cause{};
  /// As `pack_notes` wrote them.
  std::string_view notes{};
  std::optional<Trace> trace{};
  /// It belongs to an observed route, and only serves to count.
  bool observed = false;
  /// An encoded `Job`, or empty.
  std::string_view job{};

  bool operator==(const Record&) const = default;
};

/// A record as a store gave it, with the store's times.
struct Found {
  Record record;
  Time written_at{};
  Time now{};

  [[nodiscard]] Duration age() const { return now - written_at; }

  /// A lapse writes nothing, so this is what counts, and not the record's own. A job's next worker sees to its lapses.
  [[nodiscard]] Record::State state() const {
    const bool lapsed = record.state == Record::State::running && record.job.empty() && age() >= record.lease;
    return lapsed ? Record::State::in_doubt : record.state;
  }
};

Operation operation_of(const OperationId& id, const Record& record);

std::string encode(const Record& record);

inline constexpr std::string_view kUnreadableRecord = "this key's record is damaged, or was written by a newer Semel";

/// Nothing if the bytes are damaged or in a newer format.
std::optional<Record> decode(std::string_view bytes);

}  // namespace semel::core
