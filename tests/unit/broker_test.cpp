#include <gmock/gmock.h>

#include "jobs/broker_log.hpp"
#include "jobs/kafka/offsets.hpp"

namespace semel::jobs {
namespace {

using kafka::Offsets;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(KafkaOffsets, StopAtTheFirstOpenMessageOfEachPartition) {
  Offsets offsets;
  const uint64_t first = offsets.open({0, 10});
  const uint64_t second = offsets.open({0, 11});
  const uint64_t after_a_gap = offsets.open({0, 15});
  const uint64_t elsewhere = offsets.open({1, 3});

  EXPECT_EQ(offsets.acknowledge(second), (Offsets::Position{0, 10}));
  EXPECT_EQ(offsets.acknowledge(elsewhere), (Offsets::Position{1, 4}));
  EXPECT_EQ(offsets.acknowledge(first), (Offsets::Position{0, 15}));
  EXPECT_EQ(offsets.acknowledge(after_a_gap), (Offsets::Position{0, 16}));
  EXPECT_EQ(offsets.open_count(), 0U);
}

TEST(KafkaOffsets, IgnoreATagFromBeforeARebalance) {
  Offsets offsets;
  const uint64_t old = offsets.open({0, 10});
  offsets.forget();
  offsets.open({0, 10});

  EXPECT_EQ(offsets.acknowledge(old), std::nullopt);
  EXPECT_EQ(offsets.open_count(), 1U);
}

TEST(BrokerLog, TellsEachTroubleOnceAndItsEndWhenAllAreOverIt) {
  std::vector<std::string> lines;
  BrokerLog log([&](BrokerLog::Level, std::string_view line) { lines.emplace_back(line); });
  log.relief("publisher");
  log.trouble("publisher", {"closed"});
  log.trouble("consumer", {"reset"});
  log.trouble("publisher", {"bad\nlogin", 403});
  log.trouble("consumer", {"bad login", 403});
  log.relief("publisher");
  EXPECT_THAT(lines, ElementsAre(HasSubstr("closed"), HasSubstr("bad?login")));

  lines.clear();
  log.relief("consumer");
  log.trouble("consumer", {"reset"});
  EXPECT_THAT(lines, ElementsAre(HasSubstr("available again"), HasSubstr("reset")));
}

}  // namespace
}  // namespace semel::jobs
