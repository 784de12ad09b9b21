#include "admin/jobs_api.hpp"

#include <fmt/core.h>

#include "admin/filter.hpp"
#include "admin/job_json.hpp"
#include "admin/job_order.hpp"
#include "admin/lookup.hpp"
#include "admin/paging.hpp"
#include "core/id_text.hpp"
#include "core/stoppage.hpp"

namespace semel::admin {
namespace {

namespace json = boost::json;
using JobStatus = core::Job::Status;
using Verb = core::Job::Intervention::Verb;

constexpr auto kJobParameters =
    std::to_array<std::string_view>({"status", "key", "id", "route", "since", "until", "limit", "cursor"});
constexpr std::array kJobStatuses{JobStatus::started,   JobStatus::running, JobStatus::compensating,
                                  JobStatus::completed, JobStatus::failed,  JobStatus::needs_attention};

bool is_an_end(JobStatus status) { return status == JobStatus::completed || status == JobStatus::failed; }

struct JobFilter {
  Filter records;
  std::vector<JobStatus> statuses;

  [[nodiscard]] std::vector<store::Selection> selections() const {
    std::vector<store::Selection> all = records.selections();
    for (store::Selection& each : all) each.only_unfinished = std::ranges::none_of(statuses, is_an_end);
    return all;
  }
};

std::string read_job_filter(Query query, const jobs::Office& office, JobFilter& filter) {
  const auto is_known = [](const auto& given) { return std::ranges::count(kJobParameters, given.first) > 0; };
  if (!std::ranges::all_of(query, is_known)) {
    return "the parameters are status, key, id, route, since, until, limit and cursor";
  }
  const std::string word = query["status"];
  query.erase("status");
  std::ranges::copy_if(kJobStatuses, std::back_inserter(filter.statuses), [&](JobStatus status) {
    return word.empty() || word == core::name_of(status) || (word == "unfinished" && !is_an_end(status));
  });
  if (!filter.statuses.empty()) return read_filter(query, office, filter.records);
  return "status must be started, running, compensating, needs_attention, unfinished (any of those), completed or "
         "failed";
}

net::Task<Answer> list_jobs(const jobs::Office& office, const Call& call) {
  JobFilter filter;
  const std::string mistake = read_job_filter(call.query, office, filter);
  if (!mistake.empty()) co_return problem(400, mistake);
  const Describe describe = [&](const guard::Entry& entry,
                                const jobs::Office::Desk& desk) -> std::optional<json::object> {
    const std::optional<core::Job> job = core::decode_job(entry.found.record.job);
    if (!job || std::ranges::count(filter.statuses, job->status()) == 0) return std::nullopt;
    const std::shared_ptr<const jobs::Terms> terms = office.terms_for(entry.found.record);
    if (!filter.records.admits(entry, terms->policy.route)) return std::nullopt;
    return job_json(entry, *job, terms->policy.route, desk.name);
  };
  net::Task<Answer> listing = list_page(office, call.query, filter.selections(), describe);
  co_return co_await listing;
}

/// A job, or else the answer that says why there is none.
struct FoundJob {
  std::optional<Answer> refusal{};
  const jobs::Office::Desk* desk = nullptr;
  guard::Entry entry{};
  core::Job job{};
};

FoundJob no_job(int status, std::string_view detail) { return {problem(status, detail)}; }

/// A route that has changed stores can have one id in two. The job that has not ended is the one that matters then.
net::Task<FoundJob> find_job(const jobs::Office& office, std::string_view id_text) {
  const std::optional<store::RowId> id = core::parse_id(id_text);
  if (!id) co_return no_job(400, kBadId);
  FoundJob best = no_job(404, "there is no such job, or it has ended and expired");
  for (const jobs::Office::Desk& desk : office.desks) {
    guard::Handled read = co_await desk.clerk().read(*id);
    if (read.result == guard::Handled::Result::unavailable && best.refusal) {
      best = no_job(503, store_failure(desk, read.cause));
    }
    if (!read.entry) continue;
    std::optional<core::Job> job = core::decode_job(read.entry->found.record.job);
    if (job && (best.refusal || best.job.ended)) best = {std::nullopt, &desk, std::move(*read.entry), std::move(*job)};
  }
  co_return best;
}

Answer job_answer(const jobs::Office& office, const FoundJob& found) {
  const core::Record& record = found.entry.found.record;
  json::object details = job_json(found.entry, found.job, office.terms_for(record)->policy.route, found.desk->name);
  add_job_details(record, found.job, details);
  return json_answer(std::move(details));
}

net::Task<Answer> show_job(const jobs::Office& office, const Call& call) {
  const FoundJob found = co_await find_job(office, call.id);
  co_return found.refusal ? *found.refusal : job_answer(office, found);
}

net::Task<Answer> order_job(const jobs::Office& office, Verb verb, const Call& call) {
  JobOrder given{{verb}};
  std::string mistake = read_job_order(call.body, given);
  if (!mistake.empty()) co_return problem(400, mistake);
  FoundJob found = co_await find_job(office, call.id);
  if (found.refusal) co_return std::move(*found.refusal);
  if (!found.job.stuck()) {
    co_return problem(409, fmt::format("it is {}, and does not need attention", core::name_of(found.job.status())));
  }
  if (given.stoppage != core::stoppage_id(found.entry.found.record.attempt, found.job)) {
    co_return problem(409, "it has gone on since that stoppage, and stopped again. Look at it afresh");
  }
  const std::shared_ptr<const jobs::Terms> terms = office.terms_for(found.entry.found.record);
  mistake = check_order_for(found.job, terms->policy, given.order);
  if (!mistake.empty()) co_return problem(400, mistake);

  net::Task<guard::Handled> ordering = found.desk->clerk().order(terms->policy, found.entry, std::move(given.order));
  guard::Handled handled = co_await ordering;
  if (handled.result == guard::Handled::Result::unavailable) {
    co_return problem(503, store_failure(*found.desk, handled.cause) + ". The change may have been made all the same");
  }
  if (!handled.entry) co_return problem(404, handled.cause);
  if (!handled.ok()) co_return problem(409, handled.cause);
  found.entry = std::move(*handled.entry);
  found.job = core::decode_job(found.entry.found.record.job).value_or(std::move(found.job));
  co_return job_answer(office, found);
}

}  // namespace

void add_jobs_api(Admin& admin, const jobs::Office& office) {
  const auto ordering = [&](Verb verb) { return std::bind_front(order_job, std::cref(office), verb); };
  admin.add_endpoint("GET", "/api/jobs", std::bind_front(list_jobs, std::cref(office)));
  admin.add_endpoint("GET", "/api/jobs/{id}", std::bind_front(show_job, std::cref(office)));
  admin.add_endpoint("POST", "/api/jobs/{id}/retry", ordering(Verb::retry));
  admin.add_endpoint("POST", "/api/jobs/{id}/compensate", ordering(Verb::compensate));
  admin.add_endpoint("POST", "/api/jobs/{id}/resolve", ordering(Verb::resolve));
}

}  // namespace semel::admin
