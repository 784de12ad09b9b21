#include "core/doubt.hpp"

#include "core/decisions.hpp"
#include "core/job_record.hpp"
#include "core/saga.hpp"

namespace semel::core {
namespace {

constexpr Duration kPauseForRetries = 500ms;
constexpr Duration kShortestPause = 1s;
constexpr Duration kLongestPause = 15min;

int times_asked(const std::vector<Note>& notes) {
  return notes.back().what == Note::What::asked ? notes.back().number : 0;
}

std::string encode_with(Record record, const std::vector<Note>& notes) {
  const std::string packed = pack_notes(notes);
  record.notes = packed;
  record.cause = "";
  return encode(record);
}

Record as_doubt(Record record, Duration lease) {
  record.state = Record::State::in_doubt;
  record.lease = lease;
  return record;
}

}  // namespace

bool is_resolvable(const Record& record) {
  const std::optional<Job> job = decode_job(record.job);
  return record.job.empty() || (job && is_reconcilable(*job));
}

bool may_ask(const Found& found, Prompt prompt) {
  if (found.state() != Record::State::in_doubt || found.age() < found.record.lease || !is_resolvable(found.record))
    return false;
  const int times = times_asked(history(found));
  if (times == 0) return true;
  if (prompt == Prompt::retry) return found.age() >= kPauseForRetries;
  const Duration doubling = std::min<Duration>(kShortestPause * (1 << std::min(times - 1, 20)), kLongestPause);
  // Or a client that retries for a few seconds would put the next question off by the longest pause.
  const Duration in_doubt_for = found.written_at - doubted_at(found);
  return found.age() >= std::clamp(in_doubt_for, kShortestPause, doubling);
}

std::string while_asking(const Found& found, Duration lease) {
  return encode_with(as_doubt(found.record, lease), history(found));
}

std::string after_asking(const Found& found, std::string_view why_unsettled) {
  std::vector<Note> notes = history(found);
  const int times = times_asked(notes);
  if (times > 0) notes.pop_back();
  notes.push_back({Note::What::asked, Actor::reconciler, found.now, found.record.attempt, times + 1, why_unsettled});
  return encode_with(as_doubt(found.record, 0s), notes);
}

std::string resolve(const Policy& policy, const Found& found, const Resolution& resolution) {
  Record record = found.record;
  std::vector<Note> notes = history(found);
  notes.push_back({resolution.done ? Note::What::found_done : Note::What::found_not_done, resolution.by, found.now,
                   record.attempt, resolution.status, resolution.remark});
  if (std::optional<Job> job = decode_job(record.job)) {
    using Verb = Job::Intervention::Verb;
    const Answer answer{resolution.status, resolution.headers, resolution.body};
    Duration pause = 0s;
    if (resolution.by == Actor::reconciler && !resolution.done) {
      pause = hear_not_done(*job, found.now);
    } else {
      obey(*job, {resolution.done ? Verb::resolve : Verb::retry, answer, !resolution.done, resolution.remark},
           found.now);
    }
    const std::string packed = pack_notes(notes);
    record.notes = packed;
    return record_after_order(policy, record, *job, pause);
  }

  record.state = resolution.done ? Record::State::done : Record::State::released;
  record.lease = 0s;
  record.status = resolution.status;
  const std::string headers = replayed_headers(policy, resolution.headers);
  if (resolution.done && policy.keep_response && resolution.body.size() <= policy.max_response) {
    record.response = {"", headers, resolution.body};
  }
  return encode_with(record, notes);
}

}  // namespace semel::core
