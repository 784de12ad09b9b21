#include "core/job_record.hpp"

#include "core/decisions.hpp"

namespace semel::core {
namespace {

constexpr Duration kLongestWaitInAQueue = 15min;

Job remains_of(const Job& job) {
  Job remains{
      .plan = job.plan, .interventions = job.interventions, .step = job.step, .undoing = job.undoing, .ended = true};
  for (const Job::Progress& each : job.progress) remains.progress.push_back({each.action, each.compensation, ""});
  for (Plan::Step& step : remains.plan.steps) step.action = step.compensate = "";
  return remains;
}

}  // namespace

bool may_take(const Found& found, const Job& job) {
  return found.record.state == Record::State::running && (job.published > 0 || found.age() >= found.record.lease);
}

std::string record_with(const Policy& policy, Record record, const Job& job, Duration due_in) {
  const std::string packed = job.ended ? encode(remains_of(job)) : encode(job);
  record.job = packed;
  record.state = job.stuck() ? Record::State::in_doubt : Record::State::running;
  record.lease = job.stuck() || job.ended ? 0s : due_in;
  record.status = job.stuck() ? job.call().status : 0;
  record.cause = job.stuck() ? std::string_view(job.call().cause) : "";
  if (!job.ended) return encode(record);

  record.state = Record::State::done;
  record.status = job.answer.status;
  const std::string headers = replayed_headers(policy, job.answer.headers);
  if (policy.keep_response && !job.answer.too_large && job.answer.body.size() <= policy.max_response) {
    record.response = {"", headers, job.answer.body};
  }
  return encode(record);
}

std::string record_after_order(const Policy& policy, Record record, const Job& job, Duration due_in) {
  if (!job.ended) record.attempt = {};
  return record_with(policy, record, job, due_in);
}

Duration republish_after(const Policy& policy, const Job& job) {
  const int64_t doubling = int64_t{1} << std::min<size_t>(std::max<size_t>(job.published, 1) - 1, 16);
  return std::min(std::min(policy.lease, kLongestWaitInAQueue) * doubling, kLongestWaitInAQueue);
}

}  // namespace semel::core
