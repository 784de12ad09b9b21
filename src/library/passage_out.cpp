// A passage from the end of its handler.
#include "http/message.hpp"
#include "library/passage.hpp"

namespace semel::library {
namespace {

constexpr size_t kUsualHeaderBytes = 128;

void require_running(const Passage& passage) {
  if (!passage.may_run()) throw std::logic_error("semel: only a ticket that may run can be closed, and only once");
}

}  // namespace

std::string pack_replayed(const core::Policy& policy, Headers headers) {
  std::string packed;
  packed.reserve(kUsualHeaderBytes);
  for (const Header& header : headers) {
    // No parser has seen these, and a gateway may come to write them as they are.
    const bool is_valid = is_token(header.name) && http::is_header_value(header.value);
    if (is_valid && !http::is_hop_by_hop(header.name) && core::is_replayed(policy, header)) {
      core::pack_header(packed, header);
    }
  }
  return packed;
}

void Passage::close(int status, Headers headers, std::optional<std::string_view> body) {
  require_running(*this);
  const bool is_status = status >= 200 && status <= 999;
  // A function's value has no status for `outcomes` to speak of.
  core::Outcome outcome = origin_ == Origin::message ? core::Outcome::keep : core::classify(policy_, status, headers);
  if (!is_status) outcome = core::Outcome::doubt;
  if (outcome == core::Outcome::keep && operation_ && policy_.keep_response && body &&
      body->size() <= policy_.max_response) {
    kept_headers_ = pack_replayed(policy_, headers);
    kept_body_ = *body;
    ending_.response = {"", kept_headers_, kept_body_};
  }
  outcome_is_said_ = find_header(headers, core::kOutcomeHeader).has_value();
  end(outcome, is_status ? status : 0, "");
}

void Passage::close(const std::exception_ptr& thrown) {
  require_running(*this);
  try {
    std::rethrow_exception(thrown ? thrown : std::make_exception_ptr(std::bad_exception()));
  } catch (const Declined& declined) {
    declined_ = declined.response;
    end(core::Outcome::release, declined.response.status, "the handler declined");
  } catch (...) {
    thrown_ = std::current_exception();
    // Not its message, which may hold anything.
    end(core::Outcome::doubt, 0, "the handler threw an exception");
  }
}

void Passage::give_up() {
  if (step_ == Step::run) {
    end(core::Outcome::doubt, 0, "the handler was abandoned");
  } else if (step_ == Step::judge && admission_.verdict == core::Verdict::run) {
    end(core::Outcome::release, 0, "the handler was not run");
  } else if (step_ != Step::settle) {
    step_ = Step::over;
  }
}

void Passage::end(core::Outcome outcome, int status, std::string_view cause) {
  ending_.outcome = outcome;
  ending_.status = status;
  ending_.cause = cause;
  step_ = Step::settle;
}

net::Task<> Passage::settle() {
  Keeper::Refusal refusal = co_await keeper_->settle(ending_, outcome_is_said_);
  step_ = Step::over;
  if (refusal) problem_ = std::move(refusal);
}

void Passage::refuse(answer::Problem problem) {
  problem_ = std::move(problem);
  step_ = Step::over;
}

std::optional<Response> Passage::take_answer() {
  if (step_ != Step::over) throw std::logic_error("semel: a ticket has no answer until it is closed, and ready");
  if (thrown_) std::rethrow_exception(thrown_);
  if (problem_) {
    std::vector<Header> headers = problem_->headers();
    headers.push_back({"Cache-Control", "no-store"});
    return marked(problem_->status, std::move(headers), problem_->json());
  }
  if (replay_) return marked(replay_->status, replay_->headers, std::string(replay_->body()));
  if (!declined_) return std::nullopt;
  return marked(declined_->status, headers_of(declined_->headers), declined_->body);
}

Response Passage::marked(int status, std::vector<Header> headers, std::string body) const {
  marks_.put_into(headers);
  Response response{status, {}, std::move(body)};
  response.headers.reserve(headers.size());
  for (const auto& [name, value] : headers) response.headers.emplace_back(name, value);
  return response;
}

}  // namespace semel::library
