// What each state and each result means. Nothing else in Semel decides that.
#pragma once

#include "core/operation.hpp"
#include "core/policy.hpp"
#include "core/record.hpp"

namespace semel::core {

inline constexpr std::string_view kOutcomeHeader = "Idempotency-Outcome";
inline constexpr std::string_view kAttemptHeader = "Idempotency-Attempt";

enum class Verdict : uint8_t {
  run,
  replay,
  not_kept,
  in_progress,
  in_doubt,
  payload_mismatch,
  caller_mismatch,
  held_back,
  accepted
};

/// What to do with a request whose key already has a record.
Verdict judge(const Policy& policy, const Operation& operation, const Found& found);

/// What an answer from the API means for its key.
Outcome classify(const Policy& policy, int status, Headers headers);

std::optional<Outcome> parse_outcome(std::string_view name);

/// The record that claims a key.
Record claim(const Policy& policy, const Operation& operation, const Attempt& attempt, Time now);

/// How an attempt ended.
struct Ending {
  Outcome outcome;
  /// 0 if the API gave none.
  int status = 0;
  /// Absent if it is too large to keep.
  std::optional<Response> response{};
  /// For the log: why there was no whole answer.
  std::string_view cause{};
};

/// The record that follows a claim, or nothing if it is to be deleted.
std::optional<Record> settle(const Policy& policy, Record claimed, const Ending& ending);

/// How long a store must keep a record from the moment it is written.
Duration lifetime(const Policy& policy, const Record& record);

/// Whether a store must be able to find it without being told its id.
bool is_unfinished(const Record& record);

/// How long after it is written a record needs a worker, if it does.
std::optional<Duration> due_in(const Record& record);

/// Whether the holder of `attempt` may still write over `found`, even if its lease has lapsed.
bool still_holds(const Attempt& attempt, const Record& found);

/// Whether a response header is stored for replay.
bool is_replayed(const Policy& policy, const Header& header);

/// Those among packed headers.
std::string replayed_headers(const Policy& policy, std::string_view packed);

}  // namespace semel::core
