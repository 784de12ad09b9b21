#include "core/job.hpp"

#include <concepts>

#include "base/buffer.hpp"
#include "core/stored_limits.hpp"

namespace semel::core {
namespace {

template <class Given, class Wanted>
concept Either = std::same_as<std::remove_const_t<Given>, Wanted>;

// The order of the members is the stored format, for writing and reading alike.
void members(auto& each, Either<Plan::Step> auto& step) {
  each(step.name, step.action, step.compensate, step.timeout, step.idempotent);
}
void members(auto& each, Either<Job::Call> auto& call) {
  each(call.state, call.tries, call.began_at, call.heard_at, call.status, call.cause);
}
void members(auto& each, Either<Job::Progress> auto& progress) {
  each(progress.action, progress.compensation, progress.body);
}
void members(auto& each, Either<Job::Intervention> auto& intervention) {
  each(intervention.verb, intervention.at, intervention.step, intervention.remark);
}
void members(auto& each, Either<Job> auto& job) {
  each(job.plan.saga, job.plan.attempts, job.plan.steps, job.nonce, job.progress, job.interventions, job.step,
       job.undoing, job.ended, job.calling, job.unsure, job.failures, job.polls, job.polling_since, job.poll_url,
       job.published, job.answer.status, job.answer.headers, job.answer.body, job.answer.too_large, job.sealed);
}

struct JobWriter {
  Packer<Buffer> out;

  void operator()(const auto&... values) { (put(values), ...); }

  void put(const std::string& text) { out.text(text); }
  void put(const Bytes<16>& bytes) { out.bytes(bytes); }
  void put(const Time& time) { out.time(time); }
  void put(const Duration& duration) { out.number(static_cast<uint64_t>(duration.count())); }

  template <class Item>
  void put(const std::vector<Item>& items) {
    out.number(items.size());
    for (const Item& item : items) put(item);
  }

  template <class Value>
  void put(const Value& value) {
    if constexpr (std::is_class_v<Value>) {
      members(*this, value);
    } else {
      out.number(static_cast<uint64_t>(value));
    }
  }
};

struct JobReader {
  Unpacker in;

  void operator()(auto&... values) { (take(values), ...); }

  void take(std::string& text) { text = in.text(); }
  void take(Bytes<16>& bytes) { bytes = in.bytes<16>(); }
  void take(Time& time) { time = in.time(); }
  void take(Duration& duration) { duration = in.duration(); }

  template <class Item>
  void take(std::vector<Item>& items) {
    for (uint64_t left = in.number(); left > 0 && in.ok(); --left) take(items.emplace_back());
  }

  template <class Value>
  void take(Value& value) {
    if constexpr (std::is_class_v<Value>) {
      members(*this, value);
    } else {
      value = static_cast<Value>(in.number());
    }
  }
};

bool is_sound(const Job& job) {
  const auto sound_call = [](const Job::Call& call) {
    return call.state <= Job::Call::State::stuck && is_status_or_none(call.status);
  };
  const auto sound_progress = [&](const Job::Progress& each) {
    return sound_call(each.action) && sound_call(each.compensation);
  };
  const auto sound_intervention = [&](const Job::Intervention& each) {
    return each.verb <= Job::Intervention::Verb::resolve && each.step < job.progress.size();
  };
  return job.progress.size() == job.plan.steps.size() && job.step < job.progress.size() &&
         is_status_or_none(job.answer.status) && std::ranges::all_of(job.progress, sound_progress) &&
         std::ranges::all_of(job.interventions, sound_intervention);
}

}  // namespace

Job::Status Job::status() const {
  if (ended) return undoing ? Status::failed : Status::completed;
  if (stuck()) return Status::needs_attention;
  if (undoing) return Status::compensating;
  return progress.front().action.state == Call::State::not_begun ? Status::started : Status::running;
}

Job new_job(Plan plan, const Bytes<16>& nonce, std::string sealed) {
  Job job{std::move(plan), nonce, std::move(sealed)};
  job.progress.resize(job.plan.steps.size());
  return job;
}

std::string_view name_of(Job::Status status) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"started", "running", "compensating", "completed", "failed", "needs_attention"});
  return kNames[static_cast<size_t>(status)];
}

std::string_view step_status(const Job::Progress& progress) {
  constexpr auto kForward =
      std::to_array<std::string_view>({"pending", "running", "running", "completed", "failed", "needs_attention"});
  constexpr auto kBack = std::to_array<std::string_view>(
      {"", "compensating", "compensating", "compensated", "needs_attention", "needs_attention"});
  const std::string_view back = kBack[static_cast<size_t>(progress.compensation.state)];
  return back.empty() ? kForward[static_cast<size_t>(progress.action.state)] : back;
}

std::string encode(const Job& job) {
  Buffer bytes;
  JobWriter{Packer(bytes)}(job);
  return std::string(bytes.view());
}

std::optional<Job> decode_job(std::string_view bytes) {
  JobReader reader{Unpacker(bytes)};
  Job job;
  reader(job);
  if (!reader.in.ok() || !reader.in.rest().empty() || !is_sound(job)) return std::nullopt;
  return job;
}

}  // namespace semel::core
