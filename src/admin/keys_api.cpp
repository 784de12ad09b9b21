#include "admin/keys_api.hpp"

#include <fmt/core.h>

#include "admin/changes.hpp"
#include "admin/filter.hpp"
#include "admin/lookup.hpp"
#include "admin/paging.hpp"
#include "admin/record_json.hpp"
#include "core/id_text.hpp"

namespace semel::admin {
namespace {

namespace json = boost::json;

/// Enough to share a store's round trips and syncs, and few enough to leave it to live traffic too.
constexpr size_t kVerdictsAtOnce = 125;

constexpr std::string_view kOpenApi =
#include "openapi.json.inc"
    ;

struct Telling {
  std::string_view word;
  int status;
};

/// By `Change::Result`.
constexpr auto kTellings = std::to_array<Telling>({
    {"resolved", 200},
    {"would-resolve", 200},
    {"conflict", 409},
    {"not-found", 404},
    {"invalid", 400},
    {"unavailable", 503},
});

Answer answer_for(const Change& change) {
  const int status = kTellings[static_cast<size_t>(change.result)].status;
  return status == 200 ? json_answer(change.record) : problem(status, change.detail);
}

net::Task<Answer> list_keys(const jobs::Office& office, const Call& call) {
  Filter filter;
  const std::string mistake = read_filter(call.query, office, filter);
  if (!mistake.empty()) co_return problem(400, mistake);
  const Describe describe = [&](const guard::Entry& entry, const jobs::Office::Desk& desk) {
    const std::shared_ptr<const jobs::Terms> terms = office.terms_for(entry.found.record);
    const std::string& route = terms->policy.route;
    return filter.admits(entry, route) ? std::optional(record_json(entry, route, desk.name)) : std::nullopt;
  };
  net::Task<Answer> listing = list_page(office, call.query, filter.selections(), describe);
  co_return co_await listing;
}

net::Task<Answer> show_key(const jobs::Office& office, const Call& call) {
  const std::optional<store::RowId> id = core::parse_id(call.id);
  if (!id) co_return problem(400, kBadId);
  const Located located = co_await locate(office, *id, "");
  if (!located.entry)
    co_return located.failure.empty() ? problem(404, guard::kNoRecord) : problem(503, located.failure);
  const core::Found& found = located.entry->found;
  json::object record = record_json(*located.entry, office.terms_for(found.record)->policy.route, located.desk->name);
  add_details(found, record);
  co_return json_answer(std::move(record));
}

net::Task<Answer> resolve_key(const jobs::Office& office, const Call& call) {
  const std::string mistake = check_members(call.body, {"outcome", "response", "attempt", "note"});
  if (!mistake.empty()) co_return problem(400, mistake);
  const Change change = co_await resolve(office, call.id, call.body, false);
  co_return answer_for(change);
}

net::Task<Answer> forget_key(const jobs::Office& office, const Call& call) {
  const std::string mistake = check_members(call.body, {"attempt", "note"});
  if (!mistake.empty()) co_return problem(400, mistake);
  const Change change = co_await forget(office, call.id, call.body);
  co_return answer_for(change);
}

net::Task<json::object> resolve_one_of_many(const jobs::Office& office, const json::value& given, bool dry_run) {
  const json::value* named = given.is_object() ? given.get_object().if_contains("id") : nullptr;
  const std::string_view id = named != nullptr && named->is_string() ? named->get_string().subview() : "";
  Change change{Change::Result::invalid, "a verdict must be an object"};
  if (given.is_object()) {
    change.detail = check_members(given.get_object(), {"id", "outcome", "response", "attempt", "note"});
  }
  if (change.detail.empty()) change = co_await resolve(office, id, given.get_object(), dry_run);
  json::object result;
  result["id"] = id;
  result["result"] = kTellings[static_cast<size_t>(change.result)].word;
  result["detail"] = change.detail;
  result["agrees"] = change.agrees;
  if (!change.record.is_null()) result["record"] = std::move(change.record);
  co_return result;
}

net::Task<Answer> resolve_keys(const jobs::Office& office, const Call& call) {
  const std::string mistake = check_members(call.body, {"verdicts", "dry_run"});
  if (!mistake.empty()) co_return problem(400, mistake);
  const json::value* verdicts = call.body.if_contains("verdicts");
  if (verdicts == nullptr || !verdicts->is_array() || verdicts->get_array().size() > kMaxVerdictsInCall) {
    co_return problem(400, fmt::format("verdicts must be a list of at most {}", kMaxVerdictsInCall));
  }
  const json::value* dry_run = call.body.if_contains("dry_run");
  if (dry_run != nullptr && !dry_run->is_bool()) co_return problem(400, "dry_run must be true or false");

  json::object answer;
  json::array& results = answer["results"].emplace_array();
  std::vector<net::Task<json::object>> running;
  for (const json::value& verdict : verdicts->get_array()) {
    running.push_back(resolve_one_of_many(office, verdict, dry_run != nullptr && dry_run->get_bool()));
    if (running.size() < kVerdictsAtOnce && &verdict != &verdicts->get_array().back()) continue;
    for (net::Task<json::object>& each : running) {
      json::object result = co_await each;
      results.emplace_back(std::move(result));
    }
    running.clear();
  }
  co_return json_answer(std::move(answer));
}

net::Task<Answer> tell_info(const jobs::Office& office, std::string_view version) {
  json::object info;
  info["version"] = version;
  info["namespace"] = office.space;
  json::array& stores = info["stores"].emplace_array();
  for (const jobs::Office::Desk& desk : office.desks) stores.emplace_back(desk.name);
  info["routes"] = json::array(office.route_names.begin(), office.route_names.end());
  co_return json_answer(std::move(info));
}

net::Task<Answer> describe_api(const Call& /*call*/) {
  co_return Answer{200, "application/json", std::string(kOpenApi)};
}

}  // namespace

void add_keys_api(Admin& admin, const jobs::Office& office, std::string_view version) {
  admin.add_endpoint("GET", "/api/keys", std::bind_front(list_keys, std::cref(office)));
  admin.add_endpoint("POST", "/api/keys/resolve", std::bind_front(resolve_keys, std::cref(office)));
  admin.add_endpoint("GET", "/api/keys/{id}", std::bind_front(show_key, std::cref(office)));
  admin.add_endpoint("POST", "/api/keys/{id}/resolve", std::bind_front(resolve_key, std::cref(office)));
  admin.add_endpoint("POST", "/api/keys/{id}/forget", std::bind_front(forget_key, std::cref(office)));
  admin.add_endpoint("GET", "/api/info", [&office, version](const Call&) { return tell_info(office, version); });
  admin.add_endpoint("GET", "/api/openapi.json", describe_api);
}

}  // namespace semel::admin
