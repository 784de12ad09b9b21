#include "gateway/waiting_room.hpp"

#include <thread>

#include <gtest/gtest.h>

namespace semel::gateway {
namespace {

TEST(WaitingRoom, AnotherThreadWakesAllWhoWaitForThatOperation) {
  net::Loop loop;
  WaitingRoom room;
  net::Task<> first = room.wait({'a'}, net::kNever);
  net::Task<> second = room.wait({'a'}, net::kNever);
  net::Task<> cancelled = room.wait({'a'}, net::kNever);
  const net::Task<> other = room.wait({'b'}, net::kNever);

  std::thread([&] { room.announce({'a'}); }).join();
  cancelled = {};
  loop.run(std::move(first));
  loop.run(std::move(second));
  EXPECT_FALSE(other.done());
}

}  // namespace
}  // namespace semel::gateway
