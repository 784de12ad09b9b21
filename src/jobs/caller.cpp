#include "jobs/caller.hpp"

#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "base/base64.hpp"
#include "core/decisions.hpp"
#include "core/trace_state.hpp"
#include "jobs/call_trace.hpp"
#include "jobs/payload.hpp"
#include "jobs/status_page.hpp"

namespace semel::jobs {
namespace {

using Kind = core::Heard::Kind;

std::string saga_body(const Caller::Errand& errand) {
  const core::Job& job = errand.job;
  const SagaInput given = unpack_input(errand.payload);
  std::string body = fmt::format(R"({{"operation":"{}","caller":{},"input":{},"steps":{{)", to_hex(as_text(errand.id)),
                                 given.caller, given.input);
  for (size_t at = 0; at < job.progress.size() && job.progress[at].action.state == core::Job::Call::State::done; ++at) {
    if (at > 0) body += ',';
    body += boost::json::serialize(boost::json::string_view(job.plan.steps[at].name));
    body += ':';
    const std::optional<std::string> text = as_json(job.progress[at].body);
    body += text ? *text : R"({"body_base64":")" + to_base64(job.progress[at].body) + R"("})";
  }
  return std::move(body.append("}}"));
}

core::Heard heard_in(http::Fetched fetched, const http::Url& url, const core::Policy& policy) {
  if (fetched.status == 0) return {fetched.sent ? Kind::unknown : Kind::not_sent, std::move(fetched.failure)};
  std::vector<Header> headers;
  core::Heard heard{.kind = Kind::answered, .answer = {fetched.status, "", std::move(fetched.body), fetched.too_large}};
  for (const auto& [name, value] : fetched.headers)
    core::pack_header(heard.answer.headers, headers.emplace_back(name, value));
  heard.outcome = core::classify(policy, fetched.status, headers);
  if (const auto wait = find_header(headers, "Retry-After"))
    heard.retry_after = http::read_retry_after(*wait, net::system_time());
  if (const auto location = find_header(headers, "Location");
      location && (fetched.status == 202 || fetched.status / 100 == 3)) {
    // A service may echo what a client sent, and must not be able to point a worker at any other server.
    const std::optional<http::Url> there = http::resolve_url(url, *location);
    heard.location = there && there->server == url.server && there->tls == url.tls ? there->text() : "";
  }
  return heard;
}

}  // namespace

net::Task<core::Heard> Caller::call(const Errand& errand) {
  const core::Job& job = errand.job;
  const core::Plan::Step& step = job.plan.steps[job.step];
  const std::string attempt = core::format_attempt(errand.record.attempt);
  if (!job.plan.is_saga()) {
    const StoredRequest request = unpack_request(errand.payload);
    http::Ask ask{.method = errand.record.method, .body = request.body, .verbatim = true};
    core::unpack_headers(request.headers, ask.headers);
    ask.headers.push_back({core::kAttemptHeader, attempt});
    // The API may have moved since. Without such a route here, the request must not go to some other API.
    const bool same_route =
        errand.terms.plan && !errand.terms.plan->is_saga() && !errand.terms.plan->steps.front().action.empty();
    const std::string& api = same_route ? errand.terms.plan->steps.front().action : step.action;
    co_return co_await send(errand, api, std::move(ask), request.target);
  }
  if (!job.poll_url.empty()) {
    http::Ask poll;
    co_return co_await send(errand, job.poll_url, std::move(poll));
  }
  const std::string key = core::call_key(errand.id, job);
  const std::string body = saga_body(errand);
  const std::string& url = job.undoing ? step.compensate : step.action;
  http::Ask ask{"POST", {{"Content-Type", "application/json"}, {core::kKeyHeader, key}}, body};
  co_return co_await send(errand, url, std::move(ask));
}

net::Task<core::Heard> Caller::send(const Errand& errand, std::string_view url_text, http::Ask ask,
                                    std::string_view target) {
  static const core::Policy default_rules;
  std::optional<http::Url> url = http::parse_url(url_text);
  if (!url) co_return core::Heard{Kind::not_sent, "its URL cannot be read"};
  if (!target.empty()) url->target = target;
  ask.max_response_bytes = errand.terms.policy.max_response;
  ask.drop_large_body = true;
  ask.may_send = errand.lease_holds;

  const bool is_saga = errand.job.plan.is_saga();
  const std::string_view method = ask.method;
  const CallTrace trace(
      errand.tracer, errand.record,
      is_saga ? std::string(unpack_input(errand.payload).trace_state) : core::joined_tracestate(ask.headers));
  trace.put_into(ask.headers);

  const std::shared_ptr<http::Client> client = client_for(*url, errand.terms);
  const net::Deadline deadline = net::after(errand.job.plan.steps[errand.job.step].timeout);
  http::Fetched fetched = co_await http::fetch(*client, *url, std::move(ask), deadline);
  core::Heard heard = heard_in(std::move(fetched), *url, is_saga ? default_rules : errand.terms.policy);
  if (errand.job.polling() && heard.answer.status == 200 && url->target.starts_with(core::kStatusPath)) {
    heard = heard_on_status_page(heard.answer.body);
  }
  trace.end(errand.id, errand.job, method, *url, heard);
  co_return heard;
}

std::shared_ptr<http::Client> Caller::client_for(const http::Url& url, const Terms& terms) {
  std::shared_ptr<http::Client>& client = clients_[(url.tls ? "https://" : "http://") + url.server.text()];
  if (client) return client;
  // A job keeps its plan, which may need TLS although today's settings do not.
  std::optional<net::TlsContext> tls;
  if (url.tls) tls = terms.tls ? *terms.tls : net::TlsContext::client("");
  return client = std::make_shared<http::Client>(url.server, tls);
}

}  // namespace semel::jobs
