#include "admin/job_order.hpp"

#include <fmt/core.h>

#include "admin/verdict.hpp"

namespace semel::admin {

std::string read_job_order(const boost::json::object& given, JobOrder& read) {
  const bool resolves = read.order.verb == core::Job::Intervention::Verb::resolve;
  std::string mistake = check_members(given, {"stoppage", resolves ? "response" : "not_done", "note"});
  if (!mistake.empty()) return mistake;

  const boost::json::value* stoppage = given.if_contains("stoppage");
  if (stoppage == nullptr || !stoppage->is_string()) return "stoppage must be the stoppage.id that the job shows";
  read.stoppage = stoppage->get_string();
  const boost::json::value* not_done = given.if_contains("not_done");
  if (not_done != nullptr && !not_done->is_bool()) return "not_done must be true or false";
  read.order.not_done = not_done != nullptr && not_done->get_bool();

  // The response and the note are written as in a verdict on a key.
  Verdict verdict{.resolution = {.status = resolves ? 200 : 0}};
  core::Resolution& said = verdict.resolution;
  const boost::json::value* response = given.if_contains("response");
  if (response != nullptr && !response->is_null()) mistake = read_response(*response, said);
  if (mistake.empty()) mistake = read_attempt_and_note(given, verdict);
  read.order.answer = {said.status, std::move(said.headers), std::move(said.body)};
  read.order.remark = std::move(said.remark);
  return mistake;
}

std::string check_order_for(const core::Job& job, const core::Policy& policy, const core::Order& order) {
  if (order.verb != core::Job::Intervention::Verb::resolve) return "";
  if (job.plan.is_saga() && order.answer.status / 100 != 2) {
    return "a saga's step that is done has a 2xx status. If it failed, compensate the job";
  }
  if (order.answer.body.size() <= policy.max_response) return "";
  return fmt::format("the body is larger than the route's max_response, {} bytes", policy.max_response);
}

}  // namespace semel::admin
