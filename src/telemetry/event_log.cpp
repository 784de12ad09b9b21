#include "telemetry/event_log.hpp"

#include <utility>

#include "base/units.hpp"
#include "core/path.hpp"

namespace semel::telemetry {
namespace {

using Kind = core::Event::Kind;

constexpr int64_t kMaxFailureLinesPerSecond = 20;

struct Wording {
  Level level;
  std::string_view message;
};

Wording wording(Kind kind) {
  switch (kind) {
    case Kind::claimed: return {Level::debug, "claimed"};
    case Kind::accepted: return {Level::debug, "accepted"};
    case Kind::job_retried: return {Level::info, "job retried"};
    case Kind::job_compensated: return {Level::info, "job given up"};
    case Kind::job_resolved: return {Level::info, "job's call taken as done"};
    case Kind::replayed: return {Level::debug, "replayed"};
    case Kind::in_progress: return {Level::debug, "found running"};
    case Kind::found_in_doubt: return {Level::debug, "found in doubt"};
    case Kind::payload_mismatch: return {Level::debug, "payload mismatch"};
    case Kind::caller_mismatch: return {Level::debug, "caller mismatch"};
    case Kind::kept: return {Level::debug, "kept"};
    case Kind::released: return {Level::debug, "released"};
    case Kind::store_refused: return {Level::debug, "store refused"};
    case Kind::held_back: return {Level::debug, "held back by max_doubts"};
    case Kind::still_in_doubt: return {Level::warn, "reconcile settled nothing"};
    case Kind::found_done: return {Level::info, "doubt settled as done"};
    case Kind::found_not_done: return {Level::info, "doubt settled as not done"};
    case Kind::forgotten: return {Level::info, "key forgotten"};
    case Kind::unconfirmed: return {Level::warn, "the store did not confirm a change"};
    case Kind::put_in_doubt: return {Level::warn, "operation in doubt"};
    case Kind::replaced: return {Level::warn, "result dropped, as the key has another holder"};
    case Kind::storing_later: return {Level::warn, "result not stored yet"};
    case Kind::guarded_locally: return {Level::warn, "store is down, guarding in memory"};
    case Kind::passed_unguarded: break;
  }
  return {Level::warn, "store is down, forwarding unguarded"};
}

}  // namespace

void EventLog::record(const core::Event& event) {
  auto [level, message] = wording(event.kind);
  if (event.by == core::Actor::person) {
    record_operator(event, level, message);
    return;
  }
  if (event.policy.observes()) level = Level::debug;
  if (!log_.wants(level)) return;
  const bool outage = event.kind == Kind::guarded_locally || event.kind == Kind::passed_unguarded;
  const int64_t count = outage ? ++not_guarded_by_store_ : 0;
  if ((outage || event.kind == Kind::still_in_doubt) && !within_rate()) return;
  const std::string attempt = event.attempt != nullptr ? core::format_attempt(*event.attempt) : "";
  log_.write(level, message,
             {{"method", event.operation.method},
              {"path", event.operation.path},
              {"key", event.operation.key_as_sent},
              {"attempt", attempt},
              {"status", event.status},
              {"cause", event.cause},
              {"count", count}});
}

void EventLog::record_operator(const core::Event& event, Level level, std::string_view message) {
  const std::string id = to_hex(as_text(event.operation.id));
  const std::string attempt = event.attempt != nullptr ? core::format_attempt(*event.attempt) : "";
  log_.record(level, message,
              {{"by", "operator"},
               {"method", event.operation.method},
               {"path", event.operation.path},
               {"key", event.operation.key_as_sent},
               {"id", id},
               {"attempt", attempt},
               {"status", event.status},
               {"remark", event.cause}});
}

void EventLog::record(const core::Answered& answer) {
  const bool failed = !answer.cause.empty();
  const Level level = failed ? Level::warn : Level::debug;
  if (!log_.wants(level) || (failed && !within_rate())) return;
  const std::string path = core::normalize_path(answer.path);  // Leaves only printable ASCII.
  log_.write(level, failed ? "request failed" : "request",
             {{"client", answer.client},
              {"method", answer.method},
              {"path", path},
              {"status", answer.status},
              {"code", answer.code},
              {"cause", answer.cause}});
}

bool EventLog::within_rate() {
  const auto now = std::chrono::steady_clock::now();
  const std::lock_guard lock(mutex_);
  if (now - second_began_ >= 1s) {
    const int64_t left_out = std::exchange(lines_this_second_, 0) - kMaxFailureLinesPerSecond;
    if (left_out > 0) log_.write(Level::warn, "more failures were not logged", {{"count", left_out}});
    second_began_ = now;
  }
  return ++lines_this_second_ <= kMaxFailureLinesPerSecond;
}

}  // namespace semel::telemetry
