// The saga machine against services that fail in every way, with no I/O.
#include "core/saga.hpp"

#include <map>
#include <random>
#include <set>

#include <gtest/gtest.h>

#include "core/decisions.hpp"

namespace semel::core {
namespace {

using Status = Job::Status;
using Verb = Job::Intervention::Verb;

Heard answered(int status) {
  return {.kind = Heard::Kind::answered, .answer = {status}, .outcome = classify({}, status, {})};
}

Job job_of(std::initializer_list<bool> idempotent, size_t attempts = 3) {
  Plan plan{"order", attempts};
  for (const bool each : idempotent) plan.steps.push_back({"step", "action", "compensate", 1s, each});
  return new_job(plan, {}, "sealed");
}

Duration tell(Job& job, Heard heard, double chance = 0, Time now = {}) {
  begin_call(job, now);
  return hear(job, std::move(heard), now, chance);
}

/// Services that deduplicate only where the plan says so.
struct World {
  std::mt19937 random;
  std::map<std::pair<size_t, bool>, int> effects{};
  std::set<std::string> keys_seen{};

  void call(Job& job) {
    const auto act = [&] {
      const bool is_new = keys_seen.insert(call_key({}, job)).second;
      if (is_new || !job.plan.steps[job.step].idempotent) ++effects[{job.step, job.undoing}];
    };
    begin_call(job, {});
    const Job stored = decode_job(encode(job)).value_or(Job());
    const auto luck = random() % 12;
    if (luck >= 4) act();
    if (luck == 0 || luck == 4) {
      job = stored;
      resume(job, {});
      return;
    }
    const std::array<Heard, 6> heard{Heard(),      {Heard::Kind::not_sent}, answered(429), answered(402), Heard(),
                                     answered(500)};
    hear(job, luck < heard.size() ? heard[luck] : answered(201), {}, 0);
  }

  /// An operator, who looks up what happened.
  void attend(Job& job) {
    if (effects[{job.step, job.undoing}] == 0) {
      obey(job, {.verb = random() % 2 == 0 ? Verb::retry : Verb::compensate, .not_done = true}, {});
    } else {
      obey(job, {job.undoing || random() % 2 == 0 ? Verb::resolve : Verb::compensate, {200}}, {});
    }
  }
};

TEST(Saga, EveryRunEndsWithEachEffectOnceOrUndone) {
  std::map<Status, int> endings;
  for (unsigned seed = 0; seed < 3000; ++seed) {
    World world{std::mt19937(seed)};
    Job job = job_of({seed % 2 == 0, seed % 3 == 0, seed % 5 != 0});
    while (!job.ended) job.stuck() ? world.attend(job) : world.call(job);
    ++endings[job.status()];
    for (size_t step = 0; step < 3; ++step) {
      const int done = world.effects[{step, false}];
      const int undone = world.effects[{step, true}];
      ASSERT_LE(done, 1) << seed;
      ASSERT_EQ(done - undone, job.status() == Status::completed ? 1 : 0) << seed;
    }
    ASSERT_EQ(job.answer.status >= 400, job.status() == Status::failed) << seed;
  }
  EXPECT_GT(std::min(endings[Status::completed], endings[Status::failed]), 300);
}

TEST(Saga, PausesDoubleWithJitterAndHonourRetryAfter) {
  Job job = job_of({false}, 100);
  EXPECT_EQ(tell(job, answered(429), 0), 125ms);
  EXPECT_EQ(tell(job, answered(429), 1), 500ms);
  Heard later = answered(429);
  later.retry_after = 90s;
  EXPECT_EQ(tell(job, later, 0), 90s);
  for (int count = 0; count < 80; ++count) tell(job, answered(429));
  EXPECT_EQ(tell(job, answered(429), 1), 60s);
}

TEST(Saga, PollingEndsAfterADayAndARetryDoesNotRepeatTheCall) {
  Job job = job_of({false});
  Heard accepted = answered(202);
  accepted.location = "http://service/status";
  tell(job, accepted);
  tell(job, answered(202), 0, Time(23h));
  EXPECT_EQ(job.status(), Status::running);
  tell(job, answered(202), 0, Time(24h));
  ASSERT_EQ(job.status(), Status::needs_attention);
  obey(job, {Verb::retry}, Time(25h));
  EXPECT_EQ(job.poll_url, "http://service/status");
}

TEST(Saga, GivingUpUndoesAStepThatMayHaveRun) {
  for (const bool not_done : {false, true}) {
    Job job = job_of({true, false});
    tell(job, answered(201));
    tell(job, answered(500));
    obey(job, {.verb = Verb::compensate, .not_done = not_done}, {});
    EXPECT_EQ(job.status(), Status::compensating);
    EXPECT_EQ(job.step, not_done ? 0U : 1U);
  }
}

TEST(Saga, ARequestThatIsNeverDoneRunsOutOfAttempts) {
  Job job = job_of({false});
  job.plan.saga = "";
  std::vector<Duration> pauses;
  do {
    tell(job, answered(500));
    ASSERT_TRUE(is_reconcilable(job));
    pauses.push_back(hear_not_done(job, {}));
  } while (!job.stuck());
  EXPECT_EQ(pauses, std::vector<Duration>({250ms, 500ms, 0ms}));
  EXPECT_FALSE(is_reconcilable(job));
}

TEST(Saga, ADamagedJobIsNoJob) {
  const std::string bytes = encode(job_of({true, false}));
  for (size_t size = 0; size < bytes.size(); ++size) EXPECT_FALSE(decode_job(bytes.substr(0, size)));
  EXPECT_FALSE(decode_job(encode(Job())));
}

}  // namespace
}  // namespace semel::core
