#include "admin/job_json.hpp"

#include "admin/job_effects.hpp"
#include "admin/record_json.hpp"
#include "base/time_text.hpp"
#include "core/meaning.hpp"
#include "core/stoppage.hpp"
#include "http/url.hpp"

namespace semel::admin {
namespace {

namespace json = boost::json;
using Verb = core::Job::Intervention::Verb;

constexpr auto kCallStateNames =
    std::to_array<std::string_view>({"pending", "trying", "polling", "done", "refused", "stuck"});
constexpr auto kVerbNames = std::to_array<std::string_view>({"retry", "compensate", "resolve"});

json::value time_or_null(Time time) { return time == Time() ? json::value() : json::value(format_time(time)); }

/// What someone decided must not read as what the service said.
std::string_view state_of(const core::Job& job, size_t step, const core::Job::Call& call) {
  using CallState = core::Job::Call::State;
  for (const core::Job::Intervention& each : job.interventions) {
    if (each.step != step || each.at != call.heard_at) continue;
    if (each.verb == Verb::resolve && call.state == CallState::done) return "resolved";
    if (each.verb == Verb::compensate && call.state == CallState::refused) return "given_up";
  }
  return kCallStateNames[static_cast<size_t>(call.state)];
}

json::object call_json(const core::Job& job, size_t step, const core::Job::Call& call, std::string_view url_text) {
  const std::optional<http::Url> url = http::parse_url(url_text);
  return {{"state", state_of(job, step, call)},
          {"url", or_null(url ? url->name() : "")},
          {"tries", call.tries},
          {"began_at", time_or_null(call.began_at)},
          {"heard_at", time_or_null(call.heard_at)},
          {"status", or_null(call.status)},
          {"cause", or_null(call.cause)}};
}

json::object step_json(const core::Job& job, size_t at) {
  const core::Plan::Step& step = job.plan.steps[at];
  const core::Job::Progress& progress = job.progress[at];
  return {{"name", step.name},
          {"status", core::step_status(progress)},
          {"idempotent", step.idempotent},
          {"action", call_json(job, at, progress.action, step.action)},
          {"compensation", call_json(job, at, progress.compensation, step.compensate)}};
}

json::object stoppage_json(const core::Record& record, const core::Job& job) {
  const auto told = [&](Verb verb, bool not_done) {
    const std::vector<std::string> sentences = effects_of(job, verb, not_done);
    return json::array(sentences.begin(), sentences.end());
  };
  json::object effects;
  effects["retry"] = told(Verb::retry, false);
  effects["retry_not_done"] = told(Verb::retry, true);
  effects["compensate"] = told(Verb::compensate, false);
  effects["compensate_not_done"] = told(Verb::compensate, true);
  effects["resolve"] = told(Verb::resolve, false);
  return {{"id", core::stoppage_id(record.attempt, job)},
          {"may_have_run", core::may_have_run(job)},
          {"effects", std::move(effects)}};
}

}  // namespace

json::object job_json(const guard::Entry& entry, const core::Job& job, std::string_view route, std::string_view store) {
  json::object out = record_json(entry, route, store);
  for (const std::string_view name : {"state", "attempt", "doubted_at", "job"}) out.erase(name);
  out["status"] = core::name_of(job.status());
  out["saga"] = or_null(job.plan.saga);
  out["step"] = job.ended ? json::value() : json::value(job.plan.steps[job.step].name);
  out["direction"] = or_null(job.ended ? "" : core::direction_of(job));
  out["cause"] = or_null(job.ended ? std::string_view() : job.call().cause);
  out["response_status"] = or_null(job.ended ? entry.found.record.status : 0);
  return out;
}

void add_job_details(const core::Record& record, const core::Job& job, json::object& out) {
  json::array steps;
  for (size_t at = 0; at < job.progress.size(); ++at) steps.emplace_back(step_json(job, at));
  out["steps"] = std::move(steps);
  json::array& interventions = out["interventions"].emplace_array();
  for (const core::Job::Intervention& each : job.interventions) {
    interventions.push_back(json::object{{"at", format_time(each.at)},
                                         {"verb", kVerbNames[static_cast<size_t>(each.verb)]},
                                         {"step", job.plan.steps[each.step].name},
                                         {"note", or_null(each.remark)}});
  }
  out["stoppage"] = nullptr;
  if (job.stuck()) out["stoppage"] = stoppage_json(record, job);
}

}  // namespace semel::admin
