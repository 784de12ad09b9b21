#include "gateway/job_status.hpp"

#include <set>

#include <boost/json/serialize.hpp>

#include "base/base64.hpp"
#include "base/utf8.hpp"
#include "core/caller.hpp"
#include "core/coding.hpp"
#include "core/id_text.hpp"
#include "core/job.hpp"
#include "gateway/identify.hpp"
#include "gateway/pass_through.hpp"
#include "net/offload.hpp"

namespace semel::gateway {
namespace {

namespace json = boost::json;

constexpr size_t kLargeResponse = 128 * kKiB;

/// JSON can hold only UTF-8.
bool is_utf8(std::string_view bytes) { return as_valid_utf8(bytes) == bytes; }

json::value response_in(const core::Record& record, const core::Policy& policy) {
  if (record.state != core::Record::State::done) return nullptr;
  json::object response{{"status", record.status}};
  if (!record.response) return response;
  std::vector<Header> headers;
  core::unpack_headers(record.response->headers, headers);
  const std::optional<std::string> decoded = core::undo_codings(headers, record.response->body, policy.max_response);

  json::object& lines = response["headers"].emplace_object();
  for (const auto& [name, value] : headers) {
    if (!is_utf8(value) || iequals(name, core::kOutcomeHeader) || (decoded && iequals(name, "Content-Encoding")))
      continue;
    json::value& line = lines[name];
    line = line.is_string() ? std::string(line.get_string()).append(", ").append(value) : std::string(value);
  }
  const std::string_view body = decoded ? std::string_view(*decoded) : record.response->body;
  if (is_utf8(body)) {
    response["body"] = body;
  } else {
    response["body_base64"] = to_base64(body);
  }
  return response;
}

/// It names no URL and no cause, which are for operators.
std::string status_page(const core::Record& record, const core::Job& job, const core::Policy& policy) {
  json::array steps;
  for (size_t at = 0; at < job.progress.size(); ++at) {
    steps.push_back(json::object{{"name", job.plan.steps[at].name}, {"status", core::step_status(job.progress[at])}});
  }
  json::object page{{"status", core::name_of(job.status())}};
  page["steps"] = std::move(steps);
  page["response"] = response_in(record, policy);
  return json::serialize(page) + "\n";
}

net::Task<guard::Handled> find_job(std::span<const Lane> lanes, store::RowId id) {
  guard::Handled best{guard::Handled::Result::no_record};
  for (std::set<const guard::Guard*> asked; const Lane& lane : lanes) {
    if (lane.intake == nullptr || !asked.insert(lane.guard).second) continue;
    guard::Handled read = co_await lane.guard->clerk().read(id);
    if (read.ok()) co_return read;
    if (read.result == guard::Handled::Result::unavailable) best = std::move(read);
  }
  co_return best;
}

/// Someone else's operation looks like none.
net::Task<std::optional<Problem>> check_caller(Visit& visit, const Lane& lane, const guard::Entry& entry) {
  const http::Request& request = visit.request();
  const core::Record& record = entry.found.record;
  const core::Policy& policy = lane.route->policy;
  bool own = false;
  if (record.credentials != core::ShortDigest()) {
    own = record.credentials == core::hash_credentials(policy, entry.id, request.host.value_or(""), request.headers);
  } else {
    Named named = co_await name_caller(lane, request.headers);
    if (named.problem) co_return std::move(named.problem);
    own = entry.id == core::id_with_key_of(entry.id, {"", "", record.method, record.path, named.caller});
  }
  if (own) co_return std::nullopt;
  co_return problems::operation_unknown();
}

}  // namespace

net::Task<> serve_job_status(Visit& visit, std::span<const Lane> lanes) {
  const http::Request& request = visit.request();
  const std::optional<store::RowId> id = core::parse_id(request.path().substr(core::kStatusPath.size()));
  guard::Handled read{guard::Handled::Result::no_record};
  if (id) read = co_await find_job(lanes, *id);
  const std::optional<core::Job> job = read.entry ? core::decode_job(read.entry->found.record.job) : std::nullopt;
  // With no async route here, it may be the page of a Semel further on.
  if (!job && !visit.rules().has_jobs()) co_return co_await pass_through(visit);
  if (read.result == guard::Handled::Result::unavailable)
    co_return visit.refuse(problems::store_unavailable(read.cause));
  if (!read.entry || !job) co_return visit.refuse(problems::operation_unknown());

  const core::Record& record = read.entry->found.record;
  const Lane& lane = lanes[visit.rules().index_for(record.method, record.path)];
  std::optional<Problem> problem = co_await check_caller(visit, lane, *read.entry);
  if (problem) co_return visit.refuse(std::move(*problem));

  http::Reservation memory(visit.memory());
  if (!memory.resize(read.entry->row->value.size())) co_return visit.refuse(problems::out_of_memory_budget());
  std::string page;
  const std::function<void()> write = [&] { page = status_page(record, *job, lane.route->policy); };
  if (record.response && record.response->body.size() > kLargeResponse) {
    co_await net::compute(write);
  } else {
    write();
  }
  std::vector<Header> headers{{"Content-Type", "application/json"}};
  if (!job->ended) headers.push_back({"Retry-After", "1"});
  visit.write_own_answer(200, std::move(headers), page);
  co_await visit.exchange().flush();
}

}  // namespace semel::gateway
