#include "core/doubt.hpp"

#include <deque>

#include <gmock/gmock.h>

#include "core/decisions.hpp"

namespace semel::core {
namespace {

using testing::ElementsAre;
using What = Note::What;

class Doubt : public testing::Test {
 protected:
  Doubt() { write(encode(claim(policy, operation, {'a'}, found.now))); }

  void write(std::string value) {
    found.record = decode(values.emplace_back(std::move(value))).value_or(Record());
    found.written_at = found.now;
  }

  void end(const Ending& ending) { write(encode(settle(policy, found.record, ending).value_or(Record()))); }

  void claim_again(const Attempt& attempt) {
    Record next = claim(policy, operation, attempt, found.now);
    const std::string notes = pack_notes(history(found));
    next.notes = notes;
    write(encode(next));
  }

  /// Lets time pass until a question is due, and has it settle nothing.
  Duration ask_in_vain(Prompt prompt) {
    while (!may_ask(found, prompt)) found.now += 500ms;
    const Duration pause = found.age();
    write(after_asking(found, "no answer"));
    return pause;
  }

  [[nodiscard]] std::vector<What> story() const {
    std::vector<What> whats;
    for (const Note& note : history(found)) whats.push_back(note.what);
    return whats;
  }

  Policy policy;
  Operation operation{{'i'}, {'c'}, {'f'}, "key", "POST", "/pay"};
  std::deque<std::string> values;
  Found found{.record = {}, .now = Time(1000s)};
};

TEST_F(Doubt, OnlyADoubtIsAskedAbout) {
  found.now += policy.lease - 1ms;
  EXPECT_FALSE(may_ask(found, Prompt::retry));
  found.now += 1ms;
  EXPECT_TRUE(may_ask(found, Prompt::retry));
  end({Outcome::keep, 201});
  found.now += 1h;
  EXPECT_FALSE(may_ask(found, Prompt::sweep));
}

TEST_F(Doubt, AnOpenQuestionKeepsOthersOutUntilItsLeaseLapses) {
  end({Outcome::doubt, 500});
  write(while_asking(found, 5s));
  found.now += 5s - 1ms;
  EXPECT_FALSE(may_ask(found, Prompt::retry));
  EXPECT_EQ(judge(policy, operation, found), Verdict::in_doubt);
  found.now += 1ms;
  EXPECT_TRUE(may_ask(found, Prompt::sweep));
}

TEST_F(Doubt, PausesDoubleUpToALimitAndTheQuestionsShareOneNote) {
  end({Outcome::doubt, 500});
  found.now += 1s;
  ask_in_vain(Prompt::sweep);
  for (int times = 0; times < 40; ++times) {
    EXPECT_EQ(ask_in_vain(Prompt::sweep), std::min<Duration>(1s * (int64_t{1} << times), 15min));
  }
  EXPECT_THAT(story(), ElementsAre(What::started, What::doubted, What::asked));
  EXPECT_EQ(history(found).back().number, 41);
  EXPECT_EQ(ask_in_vain(Prompt::retry), 500ms);
}

TEST_F(Doubt, EagerRetriesDoNotPutOffTheBackground) {
  end({Outcome::doubt, 500});
  for (int times = 0; times <= 20; ++times) ask_in_vain(Prompt::retry);
  EXPECT_EQ(ask_in_vain(Prompt::sweep), 10s);
}

TEST_F(Doubt, ALapseDatesFromTheEndOfTheLeaseWhateverIsWrittenLater) {
  const Time lapse = found.now + policy.lease;
  found.now += 1h;
  EXPECT_EQ(doubted_at(found), lapse);
  write(while_asking(found, 5s));
  ask_in_vain(Prompt::sweep);
  EXPECT_EQ(doubted_at(found), lapse);
  EXPECT_TRUE(still_holds({'a'}, found.record));
}

TEST_F(Doubt, DoneIsReplayedWithoutCookiesAndShutsOutTheHolder) {
  end({Outcome::doubt, 500});
  Resolution resolution{.done = true, .status = 201, .body = "paid", .by = Actor::reconciler};
  pack_header(resolution.headers, {"Location", "/7"});
  const std::string replayed = resolution.headers;
  pack_header(resolution.headers, {"set-cookie", "a=b"});
  write(resolve(policy, found, resolution));
  EXPECT_EQ(judge(policy, operation, found), Verdict::replay);
  EXPECT_EQ(found.record.response, (Response{"", replayed, "paid"}));
  EXPECT_FALSE(still_holds({'a'}, found.record));
  EXPECT_THAT(story(), ElementsAre(What::started, What::doubted, What::found_done));
  EXPECT_EQ(history(found).back().by, Actor::reconciler);
}

TEST_F(Doubt, NotDoneFreesTheKeyAndTheNextAttemptKeepsTheHistory) {
  end({Outcome::doubt, 500});
  write(resolve(policy, found, {}));
  EXPECT_EQ(judge(policy, {{'i'}, {'x'}, {'y'}, "key", "POST", "/pay"}, found), Verdict::run);
  EXPECT_FALSE(had_earlier_attempts(found));
  claim_again({'b'});
  end({Outcome::keep, 201});
  EXPECT_THAT(story(), ElementsAre(What::started, What::doubted, What::found_not_done, What::started, What::kept));
  EXPECT_TRUE(had_earlier_attempts(found));
}

TEST_F(Doubt, ANewAttemptIsAskedAboutAtOnce) {
  end({Outcome::doubt, 500});
  ask_in_vain(Prompt::sweep);
  claim_again({'b'});
  end({Outcome::doubt, 502});
  EXPECT_TRUE(may_ask(found, Prompt::sweep));
}

TEST_F(Doubt, AHistoryIsBounded) {
  for (char round = 0; round < 100; ++round) {
    claim_again({'b', round});
    end({Outcome::doubt, 500});
    write(resolve(policy, found, {.remark = std::string(5000, 'x')}));
  }
  EXPECT_EQ(history(found).size(), 24);
  EXPECT_EQ(history(found).back().remark.size(), 1024);
}

}  // namespace
}  // namespace semel::core
