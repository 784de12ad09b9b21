#include "core/decisions.hpp"

#include <gtest/gtest.h>

namespace semel::core {
namespace {

using Lines = std::vector<Header>;
using State = Record::State;

class Decisions : public testing::Test {
 protected:
  Record after(const Ending& ending) { return settle(policy, running, ending).value_or(running); }

  Policy policy;
  Operation operation{{'i'}, {'c'}, {'f'}, "key", "POST", "/pay"};
  Record running = claim(policy, operation, {'a'}, Time(1000s));
  Response response{"Created", "", "body"};
};

TEST_F(Decisions, EachStateHasItsVerdict) {
  EXPECT_EQ(judge(policy, operation, {running, Time(), Time(policy.lease - 1ms)}), Verdict::in_progress);
  EXPECT_EQ(judge(policy, operation, {running, Time(), Time(policy.lease)}), Verdict::in_doubt);
  EXPECT_EQ(judge(policy, operation, {after({Outcome::doubt, 500}), Time(), Time(0s)}), Verdict::in_doubt);
  EXPECT_EQ(judge(policy, operation, {after({Outcome::keep, 201, response}), Time(), Time(1h)}), Verdict::replay);
  EXPECT_EQ(judge(policy, operation, {after({Outcome::keep, 201}), Time(), Time(1h)}), Verdict::not_kept);
}

TEST_F(Decisions, MismatchesComeFirstInEveryState) {
  for (const Record& found : {running, after({Outcome::doubt}), after({Outcome::keep, 201, response})}) {
    Operation other = operation;
    other.fingerprint = {'x'};
    EXPECT_EQ(judge(policy, other, {found, Time(), Time(0s)}), Verdict::payload_mismatch);
    other.credentials = {'x'};
    EXPECT_EQ(judge(policy, other, {found, Time(), Time(0s)}), Verdict::caller_mismatch);
  }
}

TEST_F(Decisions, RetryOnDoubtFreesOnlyWhatIsInDoubt) {
  policy.on_doubt = OnDoubt::retry;
  EXPECT_EQ(judge(policy, operation, {running, Time(), Time(0s)}), Verdict::in_progress);
  EXPECT_EQ(judge(policy, operation, {running, Time(), Time(policy.lease)}), Verdict::run);
  EXPECT_FALSE(settle(policy, running, {Outcome::doubt}));
}

TEST_F(Decisions, StatusesHaveTheirOutcomes) {
  for (const int status : {200, 204, 303, 304}) EXPECT_EQ(classify(policy, status, {}), Outcome::keep) << status;
  for (const int status : {307, 308, 400, 409, 429})
    EXPECT_EQ(classify(policy, status, {}), Outcome::release) << status;
  for (const int status : {406, 408, 499, 500, 503, 600})
    EXPECT_EQ(classify(policy, status, {}), Outcome::doubt) << status;
  EXPECT_EQ(classify(policy, 503, Lines{{"retry-after", "1"}}), Outcome::release);
  EXPECT_EQ(classify(policy, 500, Lines{{"Retry-After", "1"}}), Outcome::doubt);
}

TEST_F(Decisions, TheApiBeatsAStatusRuleWhichBeatsAClassRule) {
  policy.outcomes = {{5, Outcome::release}, {501, Outcome::keep}};
  EXPECT_EQ(classify(policy, 500, {}), Outcome::release);
  EXPECT_EQ(classify(policy, 501, {}), Outcome::keep);
  EXPECT_EQ(classify(policy, 501, Lines{{kOutcomeHeader, "Doubt"}}), Outcome::doubt);
  EXPECT_EQ(classify(policy, 201, Lines{{kOutcomeHeader, "keep"}, {kOutcomeHeader, "release"}}), Outcome::doubt);
}

TEST_F(Decisions, ARunningRecordLastsAsLongAsTheDoubtItMayBecome) {
  policy.ttl = 2h;
  policy.doubt_ttl = 1h;
  EXPECT_EQ(lifetime(policy, running), policy.lease + 2h);
  policy.doubt_ttl = 3h;
  EXPECT_EQ(lifetime(policy, after({Outcome::doubt})), 3h);
  EXPECT_EQ(lifetime(policy, after({Outcome::keep, 201})), 2h);
}

TEST_F(Decisions, ARecordIsReadBackWholeOrNotAtAll) {
  const Record done = after({Outcome::keep, 201, response});
  const std::string bytes = encode(done);
  EXPECT_EQ(decode(bytes), done);
  for (size_t size = 0; size < bytes.size(); ++size) EXPECT_FALSE(decode(bytes.substr(0, size))) << size;
  EXPECT_FALSE(decode(bytes + "x"));
  EXPECT_FALSE(decode("\x02" + bytes.substr(1)));
}

}  // namespace
}  // namespace semel::core
