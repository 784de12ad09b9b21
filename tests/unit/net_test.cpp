#include <atomic>
#include <thread>

#include <gtest/gtest.h>

#include "net/loop.hpp"
#include "net/offload.hpp"
#include "net/resolver.hpp"
#include "net/task_group.hpp"

namespace semel::net {
namespace {

Address address(const std::string& ip) { return look_up({ip, 80}).addresses.at(0); }

Task<bool> wait_for(Event& event, Deadline deadline) { co_return co_await event.wait(deadline); }

Task<> count_when(Event& event, int& count) {
  co_await event.wait(after(1h));
  ++count;
}

TEST(Wait, TellsAWakeUpFromADeadline) {
  Loop loop;
  Event event;
  Task<bool> woken = wait_for(event, kNever);
  EXPECT_FALSE(loop.run(wait_for(event, after(1ms))));
  event.notify();
  EXPECT_TRUE(loop.run(std::move(woken)));
}

TEST(Task, IsCancelledByDestructionEvenAfterItWasWoken) {
  Loop loop;
  Event event;
  int count = 0;
  Task<> cancelled = count_when(event, count);
  Task<> kept = count_when(event, count);
  {
    TaskGroup group;
    group.spawn(count_when(event, count));
    event.notify();
  }
  cancelled = {};
  loop.run(std::move(kept));
  EXPECT_EQ(count, 1);
}

TEST(Offload, RunsOnAnotherThread) {
  Loop loop;
  std::thread::id ran_on = std::this_thread::get_id();
  loop.run(offload([&] { ran_on = std::this_thread::get_id(); }));
  EXPECT_NE(ran_on, std::this_thread::get_id());
}

class Resolving : public testing::Test {
 protected:
  Resolver resolver(Duration fresh_for) {
    return Resolver(
        {"api.test", 80},
        [this](const HostPort&) {
          return last_byte == 0 ? Lookup{{}, "no such name"} : look_up({"127.0.0." + std::to_string(last_byte), 80});
        },
        fresh_for);
  }

  std::string ip(Task<Lookup> lookup) {
    const Lookup found = loop.run(std::move(lookup));
    return found.addresses.empty() ? found.error : found.addresses[0].host_port().host;
  }

  std::atomic<int> last_byte = 1;
  Loop loop;
};

TEST_F(Resolving, FollowsANameWithoutWaitingForIt) {
  Resolver names = resolver(0s);
  EXPECT_EQ(ip(names.resolve(kNever)), "127.0.0.1");
  last_byte = 2;
  EXPECT_EQ(ip(names.resolve(kNever)), "127.0.0.1");
  while (ip(names.resolve(kNever)) != "127.0.0.2") loop.run(offload([] {}));
}

TEST_F(Resolving, KeepsOldAddressesWhileTheNameServerFails) {
  Resolver names = resolver(1h);
  last_byte = 0;
  EXPECT_EQ(ip(names.resolve(kNever)), "no such name");
  last_byte = 1;
  EXPECT_EQ(ip(names.resolve(kNever)), "127.0.0.1");
  last_byte = 0;
  EXPECT_EQ(ip(names.resolve_anew(kNever)), "127.0.0.1");
  last_byte = 3;
  EXPECT_EQ(ip(names.resolve_anew(kNever)), "127.0.0.3");
}

TEST(Subnet, ContainsWhatItsPrefixCovers) {
  const auto contains = [](std::string_view range, const std::string& ip) {
    const std::optional<Subnet> subnet = Subnet::parse(range);
    return subnet && subnet->contains(address(ip));
  };
  EXPECT_TRUE(contains("127.16.0.0/12", "127.31.255.255"));
  EXPECT_FALSE(contains("127.16.0.0/12", "127.32.0.0"));
  EXPECT_TRUE(contains("127.0.0.1", "::ffff:127.0.0.1"));
  EXPECT_TRUE(contains("::/127", "::1"));
  EXPECT_FALSE(contains("0.0.0.0/0", "::1"));
  for (const char* bad : {"", "localhost", "127.0.0.0/", "127.0.0.0/33", "::/129"})
    EXPECT_FALSE(Subnet::parse(bad)) << bad;
}

}  // namespace
}  // namespace semel::net
