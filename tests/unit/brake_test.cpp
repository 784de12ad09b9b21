#include "guard/brake.hpp"

#include <gtest/gtest.h>

namespace semel::guard {
namespace {

class Braking : public testing::Test {
 protected:
  static net::Deadline at(Duration time) { return net::Deadline(1h + time); }

  void doubts_at(std::initializer_list<Duration> times) {
    for (const Duration time : times) brake.note_doubt(limit, at(time));
  }

  core::Rate limit{3, 9s};
  Brake brake;
};

TEST_F(Braking, TakesEnoughDoubtsWithinThePeriod) {
  doubts_at({0s, 5s, 9s});
  EXPECT_FALSE(brake.engaged());
  doubts_at({10s});
  EXPECT_TRUE(brake.engaged());
}

TEST_F(Braking, LetsOneProbeThroughAtATime) {
  doubts_at({0s, 0s, 0s});
  EXPECT_FALSE(brake.lets_through(limit, at(3s - 1ms)));
  EXPECT_TRUE(brake.lets_through(limit, at(3s)));
  EXPECT_FALSE(brake.lets_through(limit, at(3s)));
  EXPECT_TRUE(brake.lets_through(limit, at(6s)));
  EXPECT_TRUE(brake.engaged());
}

TEST_F(Braking, StaysOnWhileProbesFailAndEndsAfterAQuietPeriod) {
  doubts_at({0s, 0s, 0s, 8s, 16s});
  EXPECT_TRUE(brake.lets_through(limit, at(24s)));
  EXPECT_TRUE(brake.engaged());
  EXPECT_TRUE(brake.lets_through(limit, at(25s)));
  EXPECT_FALSE(brake.engaged());
}

TEST_F(Braking, AGoodProbeEndsItButOneMoreDoubtBringsItBack) {
  doubts_at({0s, 0s, 0s});
  brake.note_good_probe();
  EXPECT_FALSE(brake.engaged());
  doubts_at({4s});
  EXPECT_TRUE(brake.engaged());
}

}  // namespace
}  // namespace semel::guard
