#include "ledger.hpp"

#include <charconv>

#include "changes.hpp"
#include "saga_checks.hpp"
#include "world.hpp"

namespace semel::sim {
namespace {

bool same_answer(const core::Answer& a, const core::Answer& b) {
  return a.status == b.status && a.headers == b.headers && a.body == b.body;
}

void declare_winner(Request& request) {
  if (const Request* earlier = std::exchange(request.key.winner, &request)) {
    world().fail("executed twice",
                 fmt::format("key {} ran for requests {} and {}", request.key.name, earlier->number, request.number));
  }
  request.won = true;
}

/// A result; or for a job also a refusal.
bool was_given(const Request& request, const core::Answer& answer) {
  const std::optional<core::Answer>& result = request.actions.back().result;
  if (result && same_answer(*result, answer)) return true;
  return request.key.terms->plan && std::ranges::any_of(request.refusals, std::bind_front(same_answer, answer));
}

}  // namespace

bool Call::idempotent() const {
  const core::Plan* plan = request->key.terms->plan.get();
  return plan != nullptr && plan->steps[step].idempotent;
}

size_t number_after(std::string_view text, std::string_view label) {
  size_t number = 0;
  const size_t at = text.find(label);
  if (at != std::string_view::npos) std::from_chars(text.begin() + at + label.size(), text.end(), number);
  return number;
}

Ledger::Ledger(Database& database) : database_(database) {
  database.watcher = std::bind_front(&Ledger::note_change, this);
}

Request& Ledger::new_request(Key& key, size_t caller, size_t payload) {
  Request& request = requests_.emplace_back(Request{requests_.size() + 1, key, caller, payload, world().now});
  request.body = "\"request=" + std::to_string(request.number) + '"';
  request.operation = {.id = key.id, .key_as_sent = key.name, .method = "POST", .path = key.terms->policy.route};
  request.operation.credentials[0] = static_cast<char>(key.only_caller ? 0 : 1 + caller);
  request.operation.fingerprint[0] = static_cast<char>(payload);
  const size_t steps = key.terms->plan ? key.terms->plan->steps.size() : 1;
  for (size_t step = 0; step < steps; ++step) {
    request.actions.push_back({&request, step, false});
    if (key.terms->plan) request.compensations.push_back({&request, step, true});
  }
  return request;
}

Request* Ledger::request_in(std::string_view text) {
  const size_t number = number_after(text, "request=");
  return number == 0 || number > requests_.size() ? nullptr : &requests_[number - 1];
}

void Ledger::note_sending(Call& call, std::string_view attempt, std::string_view idempotency_key,
                          std::string_view body) {
  ++call.times_sent;
  check_lease(call.request->key, attempt);
  if (!attempt.empty()) return;
  check_call_key(call, idempotency_key);
  check_turn(call, body);
}

/// A verdict of "not done" rests on this: once a lease has lapsed, its holder begins no call.
void Ledger::check_lease(const Key& key, std::string_view attempt) {
  const std::optional<guard::Entry> entry = database_.peek(key.id);
  const bool held = entry && entry->found.record.state == core::Record::State::running &&
                    entry->found.age() < entry->found.record.lease &&
                    (attempt.empty() || attempt == core::format_attempt(entry->found.record.attempt));
  if (!held) world().fail("sent without a lease", "a call for key " + key.name);
}

void Ledger::check_call_key(Call& call, std::string_view idempotency_key) {
  const bool right = call.idempotency_key.empty() ? call_keys_.emplace(idempotency_key).second
                                                  : call.idempotency_key == idempotency_key;
  if (!right) world().fail("wrong step key", fmt::format("{} has {}", name_of(call), idempotency_key));
  call.idempotency_key = idempotency_key;
}

void Ledger::note_execution(Call& call, core::Answer result) {
  world().count(call.undoes ? "API: compensation executed" : "API: request or step executed");
  if (call.result) world().fail("executed twice", name_of(call) + ", which is not idempotent");
  call.result = std::move(result);
  if (!call.request->key.terms->plan) declare_winner(*call.request);
}

void Ledger::note_replay(Request& asker, const core::Record& record) {
  const core::Response response = record.response.value_or(core::Response());
  const core::Answer answer{record.status, std::string(response.headers), std::string(response.body)};
  const auto fail = [&](std::string_view check) {
    world().fail(check, fmt::format("request {} got {} {}", asker.number, answer.status, trim(answer.body)));
  };
  world().trace("request {} is replayed {} {}", asker.number, answer.status, response.body.substr(0, 40));
  if (world().calm()) asker.key.replayed_in_calm = true;
  if (answer.status == 422 && has_job_like(asker, true)) return;

  Request* source = request_in(answer.body);
  if (source == nullptr || !was_given(*source, answer)) {
    fail("replay differs");
    return;
  }
  if (&source->key != &asker.key || source->caller != asker.caller) fail("another caller's response");
  if (source->payload != asker.payload) fail("another payload's response");
  if (!source->won || source->forgotten_at < asker.sent_at) fail("replay differs");
  if (source->replayed && !same_answer(*source->replayed, answer)) fail("replay differs");
  source->replayed = answer;
}

void Ledger::note_accepted(const Request& asker) const {
  if (!has_job_like(asker, false)) world().fail("accepted but not stored", fmt::format("request {}", asker.number));
}

bool Ledger::has_job_like(const Request& asker, bool cancelled) const {
  return std::ranges::any_of(requests_, [&](const Request& each) {
    return each.won && &each.key == &asker.key && each.caller == asker.caller && each.payload == asker.payload &&
           each.forgotten_at >= asker.sent_at && (each.cancelled || !cancelled);
  });
}

void Ledger::note_change(const store::RowId& id, const std::optional<guard::Entry>& before,
                         const std::optional<guard::Entry>& after) {
  describe_change(id, before, after);
  Key& key = *std::ranges::find(keys, id, &Key::id);
  const bool was_done = before && before->found.record.state == core::Record::State::done;
  if (was_done && !after && key.to_forget.contains(before->found.record.attempt) && key.winner != nullptr) {
    std::exchange(key.winner, nullptr)->forgotten_at = world().now;
  }
  if (!after || after->found.record.job.empty()) return;
  const core::Record& record = after->found.record;
  if (const std::optional<core::Job> job = before ? std::nullopt : core::decode_job(record.job)) {
    declare_winner(*std::ranges::find(requests_, job->nonce, &Request::nonce));
  }
  if (record.state == core::Record::State::done && key.winner != nullptr) key.winner->final_status = record.status;
}

void Ledger::check_ends() const {
  for (const Request& request : requests_) {
    if (request.won && request.key.terms->plan) check_end(request);
  }
}

}  // namespace semel::sim
