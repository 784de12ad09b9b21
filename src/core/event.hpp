#pragma once

#include <functional>

#include "core/history.hpp"
#include "core/policy.hpp"

namespace semel::core {

/// One decision about an operation. It holds no credential, query or body.
struct Event {
  enum class Kind : uint8_t {
    claimed,
    /// A new job was stored.
    accepted,
    replayed,
    in_progress,
    found_in_doubt,
    payload_mismatch,
    caller_mismatch,
    /// `max_doubts` refused a new key.
    held_back,
    kept,
    released,
    put_in_doubt,
    /// The holder's result came after someone else had taken or settled the key.
    replaced,
    /// The result is only in memory, until the store takes it.
    storing_later,
    store_refused,
    guarded_locally,
    passed_unguarded,
    // These are by the reconciler or a person, whose remark is the `cause`.
    found_done,
    found_not_done,
    still_in_doubt,
    forgotten,
    job_retried,
    job_compensated,
    job_resolved,
    /// The store did not say whether it took one of those changes. The `cause` names it.
    unconfirmed,
  };

  Kind kind;
  const Policy& policy;
  const Operation& operation;
  const Attempt* attempt = nullptr;
  int status = 0;
  std::string_view cause{};
  Actor by = Actor::holder;
};

/// How one HTTP request ended, guarded or not.
struct Answered {
  std::string_view client;
  std::string_view method;
  /// As it was sent.
  std::string_view path;
  /// 0 if the client got no answer.
  int status = 0;
  /// For Semel's own errors, and those that an observed route spared the request.
  std::string_view code;
  std::string_view cause;
  /// As in `Policy::route`.
  std::string_view route{};
};

using EventSink = std::function<void(const Event&)>;
using AnswerSink = std::function<void(const Answered&)>;

}  // namespace semel::core
