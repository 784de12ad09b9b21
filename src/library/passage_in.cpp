// A passage up to its handler.
#include "core/caller.hpp"
#include "core/fingerprint.hpp"
#include "library/passage.hpp"
#include "net/offload.hpp"

namespace semel::library {

namespace problems = answer::problems;

Passage::Passage(Route& route, std::unique_ptr<Keeper> keeper, const Request& request, Origin origin)
    : route_(route),
      policy_(route.policy),
      origin_(origin),
      method_(request.method),
      target_(request.target),
      headers_(headers_of(request.headers)),
      body_(request.body),
      keeper_(std::move(keeper)) {
  if (origin == Origin::http && !icontains(policy_.methods, method_)) step_ = Step::admit;
}

bool Passage::advance(bool may_block) {
  while (true) {
    if (operation_ && !operation_->events.empty()) route_.engine.tell(operation_->events);
    if (step_ == Step::run || step_ == Step::over) return true;
    const Pace next = pace();
    if (next == Pace::on_loop || (next == Pace::blocking && !may_block)) return false;
    take_step();
  }
}

net::Task<> Passage::step_on_loop() {
  if (step_ == Step::pause) return pause();
  if (pace() == Pace::on_loop) return ask_keeper();
  const auto step = [this] { take_step(); };
  return asks_keeper() ? net::offload(step) : net::compute(step);
}

Pace Passage::pace() const {
  if (step_ == Step::pause) return Pace::on_loop;
  if (asks_keeper()) return keeper_->pace(operation_.has_value());
  const bool is_heavy = step_ == Step::decode || (step_ == Step::identify && answer::is_heavy(headers_, body_));
  return is_heavy ? Pace::blocking : Pace::at_once;
}

void Passage::take_step() {
  if (asks_keeper()) {
    // At this pace the task is done as soon as it is made.
    const net::Task<> done = ask_keeper();
  } else if (step_ == Step::identify) {
    identify();
  } else if (step_ == Step::judge) {
    judge();
  } else if (step_ == Step::decode && replay_) {
    replay_->decode();
    step_ = Step::over;
  }
}

void Passage::identify() {
  std::optional<answer::Problem> problem = search_key();
  if (!problem && search_.result == core::KeySearch::Result::found) problem = name_operation();
  step_ = Step::admit;
  if (problem) refuse(std::move(*problem));
}

std::optional<answer::Problem> Passage::search_key() {
  const bool too_large = body_.size() > policy_.max_request;
  search_ = core::find_key(policy_, headers_, too_large ? std::nullopt : std::optional(body_));
  if (search_.result == core::KeySearch::Result::needs_body) {
    // A large upload that is not JSON has no key in it, and may pass like any other.
    if (core::is_json(headers_)) return problems::request_too_large(policy_);
    search_ = core::find_key(policy_, headers_, "");
  }
  if (search_.result == core::KeySearch::Result::found) return std::nullopt;
  std::optional<answer::Problem> problem = answer::problem_of(search_, policy_);
  return !problem && origin_ == Origin::message ? problems::key_missing(policy_) : problem;
}

std::optional<answer::Problem> Passage::name_operation() {
  marks_.key = search_.key.as_sent;
  const std::optional<std::string> caller = earlier_stands_ ? "" : core::name_caller(policy_, headers_);
  if (!caller) return problems::caller_unknown(policy_);
  if (body_.size() > policy_.max_request) return problems::request_too_large(policy_);

  const std::string_view path = before(before(target_, '?'), '#');
  const std::string_view query = target_.substr(std::min(path.size() + 1, target_.size()));
  const answer::Addressing addressing{route_.engine.options().space, method_, path,
                                      find_header(headers_, "Host").value_or(""), headers_};
  Watched& operation = operation_.emplace(Watched{answer::operation_for(policy_, addressing, search_.key, *caller)});
  if (!caller->empty()) earlier_id_ = answer::operation_for(policy_, addressing, search_.key, "").id;

  const std::optional<core::Digest> fingerprint = core::fingerprint(policy_, operation.id, {query, headers_, body_});
  if (!fingerprint) return problems::nested_too_deeply();
  operation.fingerprint = *fingerprint;
  return std::nullopt;
}

net::Task<> Passage::admit() {
  step_ = Step::judge;
  if (!operation_) {
    admission_.verdict = core::Verdict::run;
    if (Keeper::Refusal refusal = keeper_->admit_without_key()) refuse(std::move(*refusal));
    co_return;
  }
  const Watched& operation = *operation_;
  if (const std::optional<store::RowId> id = std::exchange(earlier_id_, std::nullopt)) {
    const guard::Handled read = co_await keeper_->read(*id);
    answer::Earlier earlier = answer::judge_earlier(policy_, read);
    if (earlier.problem) co_return refuse(std::move(*earlier.problem));
    earlier_stands_ = earlier.stands;
    if (earlier.stands) {
      step_ = Step::identify;
      co_return;
    }
  }
  admission_ = co_await keeper_->admit(operation);
  if (const std::optional<net::Deadline> then = keeper_->ask_again_at()) {
    paused_until_ = *then;
    step_ = Step::pause;
  }
}

net::Task<> Passage::pause() {
  co_await net::sleep_until(paused_until_);
  step_ = Step::admit;
}

void Passage::judge() {
  if (!admission_.verdict) {
    refuse(problems::store_unavailable(admission_.cause));
  } else if (admission_.verdict == core::Verdict::run && keeper_->still_holds()) {
    if (keeper_->attempt()) marks_.cache_status = answer::CacheStatus::miss;
    step_ = Step::run;
  } else if (admission_.verdict == core::Verdict::run) {
    problem_ = problems::store_unavailable("the key's lease could not be renewed");
    end(core::Outcome::release, 0, "the handler was not run");
  } else if (admission_.verdict == core::Verdict::replay) {
    marks_.cache_status = answer::CacheStatus::hit;
    marks_.replayed = true;
    step_ = replay_.emplace(admission_.record()).needs_decoding(headers_) ? Step::decode : Step::over;
  } else {
    answer::Refusal refusal = answer::refusal_for(policy_, *admission_.verdict, admission_.record());
    marks_.cache_status = refusal.cache_status;
    refuse(std::move(refusal.problem));
  }
}

std::string Passage::attempt() const {
  const std::optional<core::Attempt> attempt = keeper_->attempt();
  return attempt ? core::format_attempt(*attempt) : "";
}

}  // namespace semel::library
