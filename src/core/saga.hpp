// What each result of a job's call means, and what comes next. Plain `async` is a saga of one step.
#pragma once

#include "core/job.hpp"
#include "core/policy.hpp"

namespace semel::core {

/// How a call ended.
struct Heard {
  enum class Kind : uint8_t { not_sent, unknown, answered };

  Kind kind;
  /// Without an answer: why.
  std::string cause{};
  Answer answer{};
  /// What the answer would mean for a key: by the route's rules for plain `async`, and the default ones for a saga.
  Outcome outcome = Outcome::doubt;
  std::optional<Duration> retry_after{};
  /// As an absolute URL, if the answer has one. Empty if it is not on the server that was called.
  std::optional<std::string> location{};
  /// A status page has quoted it as the result of the work.
  bool is_result = false;
};

/// For a job that a worker is taking, which another may have left in the middle of a call.
void resume(Job& job, Time now);

/// The job must be stored after this and before the call.
void begin_call(Job& job, Time now);

/// Returns how long to wait before the next call. `chance`, from 0 to 1, keeps jobs from retrying in step.
Duration hear(Job& job, Heard heard, Time now, double chance);

/// The same for all tries of the present call, and for no other call.
std::string call_key(const OperationId& id, const Job& job);

/// What someone decides about a job that needs attention.
struct Order {
  Job::Intervention::Verb verb;
  /// With `resolve`: what the stuck call is taken to have answered.
  Answer answer{};
  /// With the others: the stuck call is known not to have been carried out.
  bool not_done = false;
  std::string remark{};
};

/// The job must be stuck.
void obey(Job& job, Order order, Time now);

/// For a job that the API says it has not done. That uses up an attempt. Returns how long to wait.
Duration hear_not_done(Job& job, Time now);

/// Whether the route's `reconcile` can say what became of it.
bool is_reconcilable(const Job& job);

}  // namespace semel::core
