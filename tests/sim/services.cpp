#include "services.hpp"

#include <boost/json/serialize.hpp>

#include "core/decisions.hpp"

namespace semel::sim {
namespace {

constexpr std::string_view kPollTarget = "/poll";
constexpr size_t kAttemptLength = 36;

Services* the_services = nullptr;

http::Fetched broken_off() { return {.failure = "the connection was reset", .sent = true}; }

core::Answer answer_with(int status, const Header& header) {
  core::Answer answer{status};
  core::pack_header(answer.headers, header);
  return answer;
}

core::Answer not_yet(const Call& call) {
  const std::string there =
      fmt::format("{}{};request={}", kPollTarget, step_target(call.step, call.undoes), call.request->number);
  return answer_with(202, {"Location", there});
}

std::vector<Header> headers_of(const core::Answer& answer) {
  std::vector<Header> headers;
  core::unpack_headers(answer.headers, headers);
  return headers;
}

http::Fetched as_fetched(const core::Answer& answer) {
  http::Fetched fetched{.status = answer.status, .body = answer.body, .sent = true};
  for (const Header& header : headers_of(answer)) fetched.headers.emplace_back(header.name, header.value);
  return fetched;
}

}  // namespace

Services& services() { return *the_services; }

std::string step_target(size_t step, bool undoes) { return fmt::format("/step={};undo={:d}", step, undoes); }

Services::Services(Ledger& ledger) : ledger_(ledger) { the_services = this; }
Services::~Services() { the_services = nullptr; }

net::Task<http::Fetched> Services::call(std::string target, http::Ask ask, net::Deadline deadline) {
  co_await net::sleep(world().hop());
  if (world().strikes(Fault::api_unreachable)) co_return http::Fetched{.failure = "the connection was refused"};
  if (ask.may_send && !ask.may_send()) {
    world().count("guard: call stopped by a lapsed lease");
    co_return http::Fetched{.failure = "it was called off"};
  }
  const auto box = std::make_shared<Mailbox<http::Fetched>>();
  send(target, ask, box);
  co_await box->wait(deadline);
  co_return std::move(box->value).value_or(broken_off());
}

void Services::send(std::string_view target, const http::Ask& ask, const AnswerBox& box) {
  Message message{.polls = target.starts_with(kPollTarget)};
  world().trace("calls {} {}", target, ask.body);
  if (Request* request = ledger_.request_in(message.polls ? target : ask.body)) {
    std::vector<Call>& calls = number_after(target, "undo=") == 1 ? request->compensations : request->actions;
    message.call = &calls.at(number_after(target, "step="));
    message.attempt = find_header(ask.headers, core::kAttemptHeader).value_or("");
    const std::string_view key = find_header(ask.headers, core::kKeyHeader).value_or("");
    if (!message.polls) ledger_.note_sending(*message.call, message.attempt, key, ask.body);
    message.number = message.call->times_sent;
  } else {
    constexpr std::string_view kLabel = R"("attempt":")";
    message.attempt = ask.body.substr(ask.body.find(kLabel) + kLabel.size(), kAttemptLength);
  }
  const Inside inside(world().outside);
  world().in_flight.spawn(carry(std::move(message), box));
}

net::Task<> Services::carry(Message message, AnswerBox box) {
  // The caller hears of a cut at once, and the call still arrives.
  const bool cut = world().strikes(Fault::api_cut);
  if (cut) box->put(broken_off());
  const Duration there = cut ? world().long_while() : world().delay(Fault::api_late);
  co_await net::sleep(there);

  http::Fetched fetched = broken_off();
  const bool fenced = message.call != nullptr && !message.polls && message.number <= message.call->fenced;
  if (!fenced && !world().strikes(Fault::api_call_lost)) {
    const core::Answer answer = serve(message);
    world().trace("the API answers {} {}", answer.status, answer.body);
    if (!world().strikes(Fault::api_reply_lost)) fetched = as_fetched(answer);
  }
  co_await net::sleep(world().delay(Fault::api_late));
  box->put(std::move(fetched));
}

core::Answer Services::serve(const Message& message) {
  if (world().strikes(Fault::api_fails)) return {500};
  if (world().strikes(Fault::api_busy)) return answer_with(503, {"Retry-After", "0"});
  if (message.call == nullptr) return {200, "", boost::json::serialize(verdict_on(message.attempt))};
  Call& call = *message.call;
  if (message.polls) {
    world().count("job: polled");
    return call.result && (world().calm() || !world().one_in(3)) ? *call.result : not_yet(call);
  }
  if (const auto known = attempts_.find(message.attempt); known != attempts_.end() && known->second == nullptr) {
    world().count("API: attempt arrived after it was called not done");
    return refuse(message, 409);
  }
  // Even what has been done can be refused the next time, as when a token has expired.
  if (world().strikes(Fault::api_declines)) return refuse(message, 402);
  const core::Answer result = execute(call, message.attempt);
  if (world().strikes(Fault::api_fails)) return {500};
  return message.attempt.empty() && world().one_in(8) ? not_yet(call) : result;
}

core::Answer Services::execute(Call& call, const std::string& attempt) {
  if (call.result && call.idempotent()) {
    world().count("API: idempotent step repeated");
    return *call.result;
  }
  if (!attempt.empty()) attempts_[attempt] = &call;
  core::Answer result = new_answer(*call.request, 201);
  Ledger::note_execution(call, result);
  return result;
}

core::Answer Services::refuse(const Message& message, int status) {
  Request& request = *message.call->request;
  return request.refusals.emplace_back(new_answer(request, status));
}

core::Answer Services::new_answer(const Request& request, int status) {
  const std::string receipt = std::to_string(++answers_);
  core::Answer answer = answer_with(status, {"Receipt", receipt});
  answer.body = fmt::format("request={};receipt={};", request.number, receipt);
  return answer;
}

boost::json::object Services::verdict_on(const std::string& attempt) {
  const Call* call = attempts_[attempt];
  if (call == nullptr || !call->result) return {{"outcome", "not_done"}};
  boost::json::object headers;
  for (const Header& header : headers_of(*call->result)) headers[header.name] = header.value;
  return {{"outcome", "done"},
          {"response", {{"status", call->result->status}, {"headers", headers}, {"body", call->result->body}}}};
}

}  // namespace semel::sim
