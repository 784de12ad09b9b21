// The order is carried out on a copy, so that what is told cannot differ from what is done.
#include "admin/job_effects.hpp"

#include <fmt/format.h>

#include "core/saga.hpp"
#include "core/stoppage.hpp"

namespace semel::admin {
namespace {

using core::Job;
using Sentences = std::vector<std::string>;

std::string stuck_call(const Job& job) {
  if (!job.plan.is_saga()) return "The request";
  return fmt::format(R"({} "{}")", job.undoing ? "The compensation of step" : "Step", job.plan.steps[job.step].name);
}

Sentences tell_retry(const Job& job, const Job& after) {
  if (after.polling()) return {stuck_call(job) + " is not sent again. Semel goes on polling for its result."};
  Sentences told{stuck_call(job) + " is sent again."};
  if (!core::may_have_run(job)) {
    told.emplace_back("No try of it has been carried out.");
  } else if (job.plan.steps[job.step].idempotent) {
    told.emplace_back("It is idempotent, so an earlier try that was carried out does no harm.");
  } else if (after.unsure) {
    told.emplace_back("It may have been carried out already, and is not idempotent, so it may run twice.");
  } else {
    told.emplace_back("You say that it was not carried out. It is not idempotent, so if it was, it will run twice.");
  }
  return told;
}

void tell_undoing(const Job& after, Sentences& told) {
  std::vector<std::string> undone;
  for (size_t left = after.ended ? 0 : after.step + 1; left > 0; --left) {
    const core::Plan::Step& step = after.plan.steps[left - 1];
    if (!step.compensate.empty()) undone.push_back('"' + step.name + '"');
  }
  if (!undone.empty()) told.push_back(fmt::format("Semel undoes {}.", fmt::join(undone, ", then ")));
  told.push_back(fmt::format("The job ends as failed, and retries get {}.", after.answer.status));
}

Sentences tell_compensate(const Job& job, const Job& after, bool not_done) {
  Sentences told;
  if (!core::may_have_run(job)) {
    told.push_back(stuck_call(job) + " was not carried out, and is given up.");
  } else if (not_done) {
    told.push_back(stuck_call(job) + " is not undone, as you say that it was not carried out.");
  } else if (job.plan.steps[job.step].compensate.empty()) {
    told.push_back(stuck_call(job) + " may have been carried out, and is NOT undone: it has no compensation. " +
                   "If the caller tries again with a new key, it may run twice.");
  } else {
    told.push_back(stuck_call(job) + " may have been carried out, so it is undone too.");
  }
  for (const core::Plan::Step& step : std::span(job.plan.steps).first(job.step)) {
    if (step.compensate.empty())
      told.push_back(fmt::format(R"(Step "{}" stays done: it has no compensation.)", step.name));
  }
  tell_undoing(after, told);
  return told;
}

Sentences tell_resolve(const Job& job, const Job& after) {
  Sentences told{stuck_call(job) + " is taken as done, and is not sent again."};
  if (!core::may_have_run(job)) told.emplace_back("No try of it has been carried out, so see that it is done by hand.");
  if (job.undoing) {
    tell_undoing(after, told);
  } else if (after.ended) {
    told.emplace_back("The job ends, and retries get the response that you give.");
  } else {
    told.push_back(fmt::format(R"(The job goes on with "{}". Later steps get the body that you give.)",
                               after.plan.steps[after.step].name));
  }
  return told;
}

}  // namespace

Sentences effects_of(const Job& job, Job::Intervention::Verb verb, bool not_done) {
  Job after = job;
  core::obey(after, {.verb = verb, .answer = {.status = 200}, .not_done = not_done}, Time());
  if (verb == Job::Intervention::Verb::resolve) return tell_resolve(job, after);
  if (verb == Job::Intervention::Verb::compensate && !job.undoing) return tell_compensate(job, after, not_done);
  Sentences told = tell_retry(job, after);
  if (job.undoing) tell_undoing(after, told);
  return told;
}

}  // namespace semel::admin
