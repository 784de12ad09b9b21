// The real embedded store, with RocksDB, on a disk that forgets what was not synced. SEMEL_SEEDS sets how many seeds
// are run. A seed fixes the writes and the losses, but not how the store's threads take turns.
#include <atomic>
#include <set>
#include <thread>

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "life.hpp"

namespace semel::power_loss {
namespace {

using Status = store::Reply::Status;
using Sync = Disk::Sync;
using testing::Contains;
using testing::EndsWith;

/// As a number of rounds. It takes about 40, but that depends on how the store's threads take turns.
constexpr int kUntilFilesAreMerged = 1000;

/// A row apart from those that `Life` keeps track of.
Status create(Life& life, char id, std::string value = "v", Duration lifetime = 1h) {
  const store::Write write{1, lifetime, std::move(value)};
  return net::Loop::current().run(life.store().swap({id}, std::nullopt, write, net::kNever)).status;
}

class PowerLoss : public testing::TestWithParam<unsigned> {
 protected:
  void TearDown() override {
    RecordProperty("recoveries", recoveries);
    EXPECT_TRUE(faults.empty()) << faults.size() << " faults, of which the last:" << faults.back();
  }

  /// Recovers from `start` and works. Returns the moments at a `share` of the calls, and the last one.
  std::vector<Moment> live(const Moment& start, int rounds, double share) {
    std::vector<Moment> moments;
    std::mt19937 picks(random());
    std::atomic<bool> merged = false;
    Life life(start, [&](Life& self, const Call& call, const std::string& name) {
      if (call.durable) synced.insert(name);
      if (call.durable && name.ends_with(".sst")) merged = true;
      if (std::bernoulli_distribution(share)(picks)) moments.push_back(self.now("it stopped at a call on " + name));
      return ignored.Matches(name) ? Sync::is_ignored : Sync::works;
    });
    std::string wrong = life.recover();
    for (int round = 0; round < rounds && wrong.empty(); ++round) {
      wrong = life.work(random);
      if (merged) rounds = std::min(rounds, round + 4);
    }
    life.stop();
    note(start, wrong);
    moments.push_back(life.now("it stopped after its last write"));
    return moments;
  }

  static Moment all_lost(const Moment& moment) {
    return {lose_all_unsynced(moment.image), moment.promises, moment.story + ", and lost all that was not synced"};
  }

  Moment some_lost(const Moment& moment) {
    return {lose_some_unsynced(moment.image, random), moment.promises, moment.story + ", and lost some of it"};
  }

  void check(const Moment& moment) { note(moment, Life(moment, nullptr).recover()); }

  void note(const Moment& start, const std::string& wrong) {
    ++recoveries;
    if (!wrong.empty()) faults.push_back(start.story + "\n" + wrong);
  }

  std::mt19937 random{GetParam()};
  /// The names of the files whose syncs do nothing.
  testing::Matcher<std::string> ignored = testing::Not(testing::_);
  std::set<std::string> synced;
  std::vector<std::string> faults;
  int recoveries = 0;
};

TEST_P(PowerLoss, AtAnyCallLosesNothingAcknowledged) {
  for (const Moment& moment : live({}, kUntilFilesAreMerged, 1))
    check(random() % 3 == 0 ? all_lost(moment) : some_lost(moment));
  for (const char* part : {"FORMAT.new", "journal-0.log", "journal-1.log", "incoming", ".sst"}) {
    EXPECT_THAT(synced, Contains(EndsWith(part))) << "the run did not get as far as this file";
  }
}

TEST_P(PowerLoss, WhileTheSecretIsMadeLeavesNoneThatCanBeGuessed) {
  for (const Moment& moment : live({}, 3, 1)) {
    for (int left = moment.story.ends_with("SECRET.new") ? 20 : 0; left > 0; --left) check(some_lost(moment));
  }
  EXPECT_THAT(synced, Contains(EndsWith("SECRET.new")));
}

TEST_P(PowerLoss, AgainAndAgainDuringRecoveryLosesNothing) {
  Moment moment;
  for (int life = 0; life < 60 && faults.empty(); ++life) {
    const std::vector<Moment> moments = live(moment, static_cast<int>(random() % 6), 0.1);
    moment = moments[random() % moments.size()];
    if (random() % 3 != 0) moment = some_lost(moment);
  }
}

// The next process finds in the cache what the killed one had not yet synced, and builds on it.
TEST_P(PowerLoss, AfterAKillAndARestartLosesNothing) {
  for (const Moment& killed : live({}, 6, 1)) check(all_lost(live(killed, 1, 0).back()));
}

TEST_P(PowerLoss, WhileAnIdleStoreShrinksItsJournalLosesNothing) {
  std::vector<Moment> moments;
  std::atomic<bool> idle = false;
  {
    Life life(
        {},
        [&](Life& self, const Call& /*call*/, const std::string& name) {
          if (idle) moments.push_back(self.now("it stopped while tidying, at a call on " + name));
          return Sync::works;
        },
        1ms);
    ASSERT_EQ(life.recover(), "");
    ASSERT_EQ(life.work(random), "");
    ASSERT_EQ(create(life, 'x', std::string(3 * kMiB, 'x'), 0s), Status::applied);
    idle = true;
    const auto shrunk = [&] { return std::filesystem::file_size(life.directory() / "journal-0.log") < 3 * kMiB; };
    for (const net::Deadline end = net::after(60s); !shrunk() && net::Clock::now() < end;)
      std::this_thread::sleep_for(10ms);
    ASSERT_TRUE(shrunk());
    ASSERT_EQ(life.work(random), "");
  }
  for (const Moment& moment : moments) check(some_lost(moment));
}

TEST_P(PowerLoss, AfterAnyOneSyncHasFailedLosesNothing) {
  for (int failing = 0, syncs = 0; failing <= syncs; ++failing) {
    syncs = 0;
    std::string failed;
    Moment end;
    {
      Life life({}, [&](Life& /*self*/, const Call& call, const std::string& name) {
        if (!call.durable || syncs++ != failing) return Sync::works;
        failed = name;
        return Sync::fails;
      });
      std::mt19937 same_writes(GetParam());
      std::string wrong = life.recover();
      for (int round = 0; round < 8 && wrong.empty(); ++round) wrong = life.work(same_writes);
      life.stop();
      end = life.now("a sync failed on " + failed);
    }
    check(all_lost(end));
    check(end);
  }
}

TEST_P(PowerLoss, AFailedSyncOfTheJournalEndsAllWriting) {
  std::atomic<bool> fail_once = false;
  Life life({}, [&](Life& /*self*/, const Call& call, const std::string& name) {
    return call.durable && name.ends_with(".log") && fail_once.exchange(false) ? Sync::fails : Sync::works;
  });
  ASSERT_EQ(life.recover(), "");
  const auto get = [&](char id) { return net::Loop::current().run(life.store().get({id}, net::kNever)); };
  ASSERT_EQ(create(life, 'a'), Status::applied);
  fail_once = true;
  EXPECT_EQ(create(life, 'b'), Status::unknown);
  EXPECT_EQ(create(life, 'c'), Status::not_sent) << "a later sync would succeed, and must not be believed";
  EXPECT_EQ(get('b').status, Status::not_sent) << "what is not durable must not be replayed";
  EXPECT_TRUE(get('a').row);
}

TEST_P(PowerLoss, IsNoticedByTheseTestsIfAnyKindOfSyncDoesNothing) {
  for (const char* name : {"journal", "MANIFEST", "incoming|sst", "FORMAT", "SECRET", "rows$", "store$", "data$"}) {
    ignored = testing::ContainsRegex(name);
    for (const Moment& moment : live({}, 20, 0.1)) {
      if (faults.empty()) check(all_lost(moment));
    }
    EXPECT_FALSE(faults.empty()) << name;
    faults.clear();
  }
}

unsigned seeds() {
  const char* given = std::getenv("SEMEL_SEEDS");
  return parse_number<unsigned>(given != nullptr ? given : "").value_or(1);
}

INSTANTIATE_TEST_SUITE_P(Seed, PowerLoss, testing::Range(0U, seeds()));

}  // namespace
}  // namespace semel::power_loss
