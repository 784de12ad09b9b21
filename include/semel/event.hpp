#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace semel {

/// One decision about an operation. It holds no credential, query or body.
struct Event {
  enum class Kind : std::uint8_t {
    // Each request with a valid key gets one of these.
    claimed,
    replayed,
    in_progress,
    found_in_doubt,
    payload_mismatch,
    caller_mismatch,
    /// By `max_doubts`.
    held_back,
    store_refused,
    passed_unguarded,

    // Each claim ends in one of these.
    kept,
    released,
    put_in_doubt,
    /// The result came after someone else had taken or settled the key.
    replaced,
    /// The store did not say whether it took a commit, or a verdict on a doubt.
    unconfirmed,

    /// The result is only in memory, until the store takes it.
    storing_later,
    guarded_locally,
    found_done,
    found_not_done,
  };

  Kind kind;
  /// The kind as text, for a label.
  std::string_view name;
  /// As in `Policy::route`.
  std::string route;
  std::string key;
  std::string method;
  std::string path;
  /// Empty if there is none.
  std::string attempt;
  /// The handler's status, or 0.
  int status = 0;
  std::string cause;
};

}  // namespace semel
