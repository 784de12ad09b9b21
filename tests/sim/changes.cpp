#include "changes.hpp"

#include "world.hpp"

namespace semel::sim {
namespace {

using RecordState = core::Record::State;

std::string text_of(const core::Record& record) {
  constexpr auto kStates = std::to_array<std::string_view>({"running", "done", "in doubt", "released"});
  std::string text = fmt::format("{}, attempt {}, lease {} ms, status {}", kStates[static_cast<size_t>(record.state)],
                                 short_name(record.attempt), record.lease.count(), record.status);
  const std::optional<core::Job> job = core::decode_job(record.job);
  if (!job) return text;
  return text + fmt::format(", job {} at step {}{}{}{}", core::name_of(job->status()), job->step,
                            job->calling ? ", calling" : "", job->unsure ? ", unsure" : "",
                            job->published > 0 ? ", published" : "");
}

void count_job_change(const core::Found& before, const core::Record& after) {
  const bool same_attempt = before.record.attempt == after.attempt;
  if (before.record.state == RecordState::in_doubt && after.state == RecordState::running && same_attempt) {
    world().count("job: worker came back after it was thought dead");
  }
  if (before.record.state != RecordState::running || before.age() < before.record.lease) return;
  const std::optional<core::Job> job = core::decode_job(before.record.job);
  if (job && job->calling && !same_attempt) world().count("job: taken over in mid-call");
}

std::string_view name_of(const core::Event& event) {
  using Kind = core::Event::Kind;
  const bool by_person = event.by == core::Actor::person;
  switch (event.kind) {
    case Kind::claimed: return "guard: claimed";
    case Kind::accepted: return "guard: job accepted";
    case Kind::replayed: return "guard: replayed";
    case Kind::in_progress: return "guard: in progress";
    case Kind::found_in_doubt: return "guard: outcome unknown";
    case Kind::payload_mismatch: return "guard: payload mismatch";
    case Kind::caller_mismatch: return "guard: caller mismatch";
    case Kind::held_back: return "guard: held back by max_doubts";
    case Kind::released: return "guard: released";
    case Kind::replaced: return "guard: holder was replaced";
    case Kind::storing_later: return "guard: result stored later";
    case Kind::found_done: return by_person ? "operator: done" : "reconciler: done";
    case Kind::found_not_done: return by_person ? "operator: not done" : "reconciler: not done";
    case Kind::still_in_doubt: return "reconciler: settled nothing";
    case Kind::forgotten: return "operator: forgot";
    case Kind::job_retried: return "operator: job retried";
    case Kind::job_compensated: return "operator: job compensated";
    case Kind::job_resolved: return "operator: job resolved";
    default: return "";
  }
}

}  // namespace

void describe_change(const store::RowId& id, const std::optional<guard::Entry>& before,
                     const std::optional<guard::Entry>& after) {
  if (world().tracing()) world().trace("{} is now {}", short_name(id), after ? text_of(after->found.record) : "gone");
  if (!before || !after) return;
  const core::Found& old = before->found;
  const core::Record& record = after->found.record;
  if (!record.job.empty()) {
    count_job_change(old, record);
  } else if (old.state() == RecordState::in_doubt && record.state == RecordState::running) {
    world().count("guard: lease renewed after it had lapsed");
  }
}

void describe_event(const core::Event& event) {
  if (const std::string_view name = name_of(event); !name.empty()) world().count(name);
}

}  // namespace semel::sim
