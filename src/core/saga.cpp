#include "core/saga.hpp"

#include "core/meaning.hpp"
#include "core/stoppage.hpp"

namespace semel::core {
namespace {

using CallState = Job::Call::State;
using Verb = Job::Intervention::Verb;

constexpr Duration kFirstPause = 250ms;
constexpr Duration kLongestRetryPause = 60s;
constexpr Duration kLongestPollPause = 15s;
constexpr Duration kLongestRetryAfter = 24h;
constexpr Duration kLongestPolling = 24h;
constexpr size_t kMaxInterventions = 16;
constexpr size_t kMaxOrderRemarkBytes = 1024;

constexpr std::string_view kCancelled =
    R"({"type":"urn:semel:error:operation-cancelled","title":"Operation cancelled","status":422,)"
    R"("detail":"The operation could not be finished, and an operator has given it up. Use a new key to try again.",)"
    R"("code":"operation-cancelled","retryable":false})"
    "\n";

Duration pause_for(size_t times, Duration longest, const Heard& heard, double chance) {
  const Duration doubling = std::min(kFirstPause * (int64_t{1} << std::min<size_t>(times - 1, 20)), longest);
  const auto spread = std::chrono::floor<Duration>(doubling * (chance / 2));
  return std::max(doubling / 2, std::min(heard.retry_after.value_or(0s), kLongestRetryAfter)) + spread;
}

Duration get_stuck(Job& job, std::string_view why) {
  Job::Call& call = job.call();
  call.state = CallState::stuck;
  call.cause = call.cause.empty() ? std::string(why) : std::string(why).append(": ").append(call.cause);
  return 0s;
}

void leave_call(Job& job, CallState as) {
  job.call().state = as;
  job.unsure = false;
  job.failures = job.polls = 0;
  job.poll_url.clear();
}

/// Goes on to undo the last step before `end` that can be undone.
void undo_before(Job& job, size_t end) {
  job.undoing = true;
  while (end > 0 && job.plan.steps[end - 1].compensate.empty()) --end;
  job.ended = end == 0;
  if (!job.ended) job.step = end - 1;
}

void take_as_done(Job& job, Answer answer) {
  leave_call(job, CallState::done);
  if (job.undoing) {
    undo_before(job, job.step);
  } else if (job.step + 1 < job.progress.size()) {
    job.answer = {};
    job.progress[job.step++].body = std::move(answer.body);
  } else {
    // A route may keep an error as its result.
    job.undoing = answer.status >= 400;
    job.answer = std::move(answer);
    job.ended = true;
  }
}

Duration on_done(Job& job, Answer answer) {
  if (answer.too_large && !job.undoing && job.step + 1 < job.progress.size()) {
    job.unsure = true;
    return get_stuck(job, "it was carried out, but its response is larger than max_response");
  }
  take_as_done(job, std::move(answer));
  return 0s;
}

Duration on_refusal(Job& job, Answer answer) {
  if (job.undoing) return get_stuck(job, "the compensation was refused");
  job.answer = std::move(answer);
  if (job.unsure) return get_stuck(job, "it was refused after a try that may have been carried out");
  leave_call(job, CallState::refused);
  undo_before(job, job.step);
  return 0s;
}

Duration on_poll(Job& job, const Heard& heard, Time now, double chance) {
  if (job.polls++ == 0) job.polling_since = now;
  job.failures = 0;
  job.call().state = CallState::polling;
  if (heard.location && heard.location->empty())
    return get_stuck(job, "its Location is not on the server that was called");
  if (heard.location) job.poll_url = *heard.location;
  if (now - job.polling_since >= kLongestPolling) return get_stuck(job, "a day of polling brought no result");
  return pause_for(job.polls, kLongestPollPause, heard, chance);
}

Answer cancellation() {
  Answer answer{.status = 422, .body = std::string(kCancelled)};
  pack_header(answer.headers, {"Content-Type", "application/problem+json"});
  return answer;
}

}  // namespace

void resume(Job& job, Time now) {
  job.published = 0;
  if (job.calling) hear(job, {Heard::Kind::unknown, "its worker went silent in the middle of a call"}, now, 0);
}

void begin_call(Job& job, Time now) {
  job.calling = true;
  if (job.polling()) return;
  Job::Call& call = job.call();
  if (call.tries++ == 0) call.began_at = now;
  call.state = CallState::trying;
}

Duration hear(Job& job, Heard heard, Time now, double chance) {
  job.calling = false;
  Job::Call& call = job.call();
  call.heard_at = now;
  call.status = heard.answer.status;
  call.cause = std::move(heard.cause);

  const Meaning meaning = meaning_of(job, heard);
  if (meaning == Meaning::done) return on_done(job, std::move(heard.answer));
  if (meaning == Meaning::refused) return on_refusal(job, std::move(heard.answer));
  if (meaning == Meaning::poll) return on_poll(job, heard, now, chance);
  // A poll does nothing, so it can always be repeated.
  if (meaning == Meaning::unknown && !job.polling()) {
    job.unsure = true;
    if (!job.plan.steps[job.step].idempotent)
      return get_stuck(job, "its outcome is unknown, and it may not be repeated");
  }
  if (++job.failures >= job.plan.attempts) return get_stuck(job, "its attempts have run out");
  return pause_for(job.failures, kLongestRetryPause, heard, chance);
}

std::string call_key(const OperationId& id, const Job& job) {
  Sha256 hash;
  hash.append(as_text(id));
  hash.append(as_text(job.nonce));
  Packer(hash).number((2 * job.step) + (job.undoing ? 1 : 0));
  return format_attempt(as_uuid(hash.finish_short()));
}

void obey(Job& job, Order order, Time now) {
  if (job.interventions.size() == kMaxInterventions) job.interventions.erase(job.interventions.begin());
  job.interventions.push_back({order.verb, now, job.step, order.remark.substr(0, kMaxOrderRemarkBytes)});
  job.call().heard_at = now;
  const bool may_be_done = may_have_run(job) && !order.not_done;

  if (order.verb == Verb::resolve) {
    job.call().status = order.answer.status;
    take_as_done(job, std::move(order.answer));
  } else if (order.verb == Verb::compensate && !job.undoing) {
    if (job.answer.status == 0) job.answer = cancellation();
    leave_call(job, CallState::refused);
    undo_before(job, may_be_done ? job.step + 1 : job.step);
  } else {
    // A service that has taken a call on must not get it again, unless that is harmless.
    const bool polls_on = may_be_done && !job.poll_url.empty() && !job.plan.steps[job.step].idempotent;
    const std::string poll_url = job.poll_url;
    leave_call(job, polls_on ? CallState::polling : CallState::trying);
    job.unsure = may_be_done && !polls_on;
    if (!polls_on) return;
    job.polls = 1;
    job.polling_since = now;
    job.poll_url = poll_url;
  }
}

Duration hear_not_done(Job& job, Time now) {
  job.unsure = false;
  job.call().state = CallState::trying;
  return hear(job, {Heard::Kind::not_sent, "the API says that it was not done"}, now, 1);
}

bool is_reconcilable(const Job& job) { return !job.plan.is_saga() && job.stuck() && job.unsure; }

}  // namespace semel::core
