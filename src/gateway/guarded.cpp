#include "gateway/guarded.hpp"

#include "answer/refusal.hpp"
#include "gateway/accept.hpp"
#include "gateway/execution.hpp"
#include "gateway/identify.hpp"
#include "gateway/pass_through.hpp"
#include "gateway/replay.hpp"

namespace semel::gateway {
namespace {

using core::Verdict;

}  // namespace

net::Task<> serve_guarded(Visit& visit) {
  BufferedBody body(visit);
  Identified identified;
  std::optional<Problem> problem = co_await identify(visit, body, identified);
  if (problem) co_return visit.refuse(std::move(*problem));
  if (!identified.operation) co_return co_await pass_through(visit, body.bytes());

  // Answers are never dropped for lack of room, so no more are asked for while they take more than there is.
  if (visit.memory().overdrawn()) co_return visit.refuse(problems::out_of_memory_budget());
  guard::Admission admission;
  if (visit.route().plan) {
    std::optional<guard::Admission> job = co_await admit_job(visit, identified, body);
    if (!job) co_return;
    admission = std::move(*job);
  } else {
    admission = co_await visit.guard().admit(visit.policy(), *identified.operation, visit.aids());
  }
  visit.trace().note_admission(admission);

  if (!admission.verdict) {
    visit.refuse(visit.route().plan ? problems::job_not_confirmed(admission.cause)
                                    : problems::store_unavailable(admission.cause));
  } else if (admission.verdict == Verdict::accepted || (admission.claim && visit.route().plan)) {
    visit.set_cache_status(admission.claim ? CacheStatus::miss : CacheStatus::pending);
    answer_accepted(visit, identified.operation->id);
  } else if (admission.claim) {
    co_await execute(visit, *admission.claim, body.bytes());
  } else if (admission.verdict == Verdict::run) {
    co_await pass_through(visit, body.bytes());
  } else if (admission.verdict == Verdict::replay) {
    co_await replay(visit, admission.record());
  } else {
    answer::Refusal refusal = answer::refusal_for(visit.policy(), *admission.verdict, admission.record());
    visit.set_cache_status(refusal.cache_status);
    visit.refuse(std::move(refusal.problem));
  }
}

}  // namespace semel::gateway
