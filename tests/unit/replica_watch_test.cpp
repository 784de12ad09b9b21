#include <gtest/gtest.h>

#include "store/redis/fitness.hpp"

namespace semel::store::redis {
namespace {

constexpr net::Deadline kFirstLook(1h);
constexpr Duration kGrace = ReplicaWatch::kGrace;

TEST(ReplicaWatch, ExpectsANewReplicaAtOnceAndOneThatLeftForAWhile) {
  ReplicaWatch watch;
  watch.set_attached(2, kFirstLook);
  EXPECT_EQ(watch.expected(), 2);
  watch.set_attached(1, kFirstLook);
  watch.set_attached(1, kFirstLook + kGrace - 1ms);
  EXPECT_EQ(watch.attached(), 1);
  EXPECT_EQ(watch.expected(), 2);
  watch.set_attached(1, kFirstLook + kGrace);
  EXPECT_EQ(watch.expected(), 1);
}

TEST(ReplicaWatch, ExpectsAReplicaForAsLongAsItCouldBePromoted) {
  ReplicaWatch watch;
  watch.set_promotable(1, kFirstLook);
  watch.set_attached(0, kFirstLook + 1h);
  watch.set_promotable(0, kFirstLook + 2h);
  EXPECT_EQ(watch.expected(), 1);
  watch.set_attached(0, kFirstLook + 2h + kGrace);
  EXPECT_EQ(watch.expected(), 0);
}

TEST(ReplicaWatch, AReplicaThatReturnsEarnsAWholeNewGrace) {
  ReplicaWatch watch;
  watch.set_attached(1, kFirstLook);
  watch.set_attached(0, kFirstLook);
  watch.set_attached(1, kFirstLook + 1s);
  watch.set_attached(0, kFirstLook + kGrace);
  watch.set_attached(0, kFirstLook + kGrace + 1s);
  EXPECT_EQ(watch.expected(), 1);
}

}  // namespace
}  // namespace semel::store::redis
