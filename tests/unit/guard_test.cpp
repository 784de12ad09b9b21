// The guard against a store that loses calls and replies.
#include <deque>

#include <gtest/gtest.h>

#include "guard/claim.hpp"
#include "net/loop.hpp"
#include "store/memory/memory_store.hpp"

namespace semel::guard {
namespace {

using core::Outcome;
using core::Verdict;
using Kind = core::Event::Kind;
using store::Reply;

enum class Mishap : uint8_t { call_lost, call_delayed, reply_lost };

struct Script {
  std::deque<Mishap> next;
  bool down = false;
  std::optional<store::Write> delayed;
  net::Event wrote;
};

class FlakyStore final : public store::Store {
 public:
  FlakyStore(std::unique_ptr<Store> real, Script& script) : real_(std::move(real)), script_(script) {}

  net::Task<Reply> get(store::RowId id, net::Deadline deadline) override { return real_->get(id, deadline); }

  net::Task<Reply> swap(store::RowId id, std::optional<store::Revision> expected, std::optional<store::Write> next,
                        net::Deadline deadline) override {
    if (script_.down) co_return Reply{Reply::Status::not_sent};
    std::optional<Mishap> mishap;
    if (!script_.next.empty()) {
      mishap = script_.next.front();
      script_.next.pop_front();
    }
    if (mishap == Mishap::call_delayed) script_.delayed = next;
    if (mishap == Mishap::call_lost || mishap == Mishap::call_delayed) co_return Reply{Reply::Status::unknown};
    const Reply reply = co_await real_->swap(id, expected, next, deadline);
    script_.wrote.notify();
    co_return mishap ? Reply{Reply::Status::unknown} : reply;
  }

  net::Task<store::Page> list(store::Selection selection, std::string cursor, net::Deadline deadline) override {
    return real_->list(selection, cursor, deadline);
  }

 private:
  std::unique_ptr<Store> real_;
  Script& script_;
};

class Guarding : public testing::Test, store::Backend {
 protected:
  std::unique_ptr<store::Store> connect() override { return std::make_unique<FlakyStore>(real->connect(), script); }

  Admission admit() { return loop.run(guard.admit(policy, operation)); }
  void settle(const Admission& admission, Outcome outcome, int status = 201) {
    loop.run(admission.claim->settle({outcome, status, core::Response{"", "", "body"}}));
  }
  void catch_up() { ASSERT_TRUE(loop.run(guard.drain(net::after(60s)))); }
  net::Task<> next_write() { co_await script.wrote.wait(); }

  net::Loop loop;
  Time now{1000h};
  Script script;
  std::unique_ptr<Backend> real = store::open_memory({.clock = [this] { return now; }});
  std::unique_ptr<Backend> fallback = store::open_memory();
  std::vector<Kind> events;
  Guard guard{*this, *fallback, 50ms, [this](const core::Event& event) { events.push_back(event.kind); }};
  core::Policy policy;
  core::Operation operation{{'i'}, {'c'}, {'f'}, "key", "POST", "/pay"};
};

TEST_F(Guarding, RunsOnceAndReportsEachDecision) {
  const Admission first = admit();
  ASSERT_TRUE(first.claim && first.claim->lease_holds());
  EXPECT_EQ(admit().verdict, Verdict::in_progress);
  settle(first, Outcome::keep);
  EXPECT_EQ(admit().record().response, core::Response("", "", "body"));
  EXPECT_EQ(events, std::vector({Kind::claimed, Kind::in_progress, Kind::kept, Kind::replayed}));
}

TEST_F(Guarding, AClaimWithNoReplyIsNotUsedAndIsFreedLater) {
  script.next = {Mishap::reply_lost, Mishap::call_lost, Mishap::call_lost};
  const Admission unsure = admit();
  EXPECT_FALSE(unsure.verdict || unsure.claim);
  catch_up();
  EXPECT_EQ(admit().verdict, Verdict::run);
}

TEST_F(Guarding, AClaimThatArrivesAfterItsReleaseIsFreedToo) {
  script.next = {Mishap::call_delayed};
  admit();
  ASSERT_EQ(loop.run(real->connect()->swap(operation.id, {}, script.delayed, net::kNever)).status,
            Reply::Status::applied);
  catch_up();
  EXPECT_EQ(admit().verdict, Verdict::run);
}

TEST_F(Guarding, FreeingALostClaimLeavesAnotherHoldersAlone) {
  script.next = {Mishap::call_lost, Mishap::call_lost};
  admit();
  const Admission other = admit();
  ASSERT_TRUE(other.claim);
  catch_up();
  EXPECT_EQ(admit().verdict, Verdict::in_progress);
}

TEST_F(Guarding, AResultIsStoredWhenTheStoreIsBack) {
  const Admission first = admit();
  script.down = true;
  settle(first, Outcome::keep);
  EXPECT_EQ(events.back(), Kind::storing_later);
  script.down = false;
  catch_up();
  EXPECT_EQ(admit().verdict, Verdict::replay);
}

TEST_F(Guarding, ARenewalWithNoReplyExtendsTheLeaseAndDoesNotBlockTheResult) {
  policy.lease = 30ms;
  const Admission first = admit();
  now += 20ms;
  script.next = {Mishap::reply_lost};
  loop.run(next_write());
  now += 20ms;
  EXPECT_EQ(admit().verdict, Verdict::in_progress);
  settle(first, Outcome::keep);
  EXPECT_EQ(admit().verdict, Verdict::replay);
}

TEST_F(Guarding, ALateAnswerSettlesDoubt) {
  const Admission first = admit();
  now += policy.lease;
  EXPECT_EQ(admit().verdict, Verdict::in_doubt);
  settle(first, Outcome::keep);
  EXPECT_EQ(admit().verdict, Verdict::replay);
}

TEST_F(Guarding, AReplacedHolderChangesNothing) {
  policy.on_doubt = core::OnDoubt::retry;
  const Admission first = admit();
  now += policy.lease;
  const Admission second = admit();
  ASSERT_TRUE(second.claim);
  settle(first, Outcome::release);
  EXPECT_EQ(events.back(), Kind::replaced);
  EXPECT_EQ(admit().verdict, Verdict::in_progress);
  settle(second, Outcome::keep, 202);
  settle(first, Outcome::keep, 200);
  EXPECT_EQ(admit().record().status, 202);
}

TEST_F(Guarding, AWaitingDuplicateRunsIfTheOriginalIsDeclined) {
  policy.wait = 1h;
  const Admission first = admit();
  net::Task<Admission> waiting = guard.admit(policy, operation);
  EXPECT_FALSE(waiting.done());
  settle(first, Outcome::release);
  EXPECT_TRUE(loop.run(std::move(waiting)).claim);
}

TEST_F(Guarding, AWaitingDuplicateDoesNotPassWhenTheStoreGoesDown) {
  policy.wait = 1h;
  policy.on_store_down = core::OnStoreDown::pass;
  const Admission first = admit();
  net::Task<Admission> waiting = guard.admit(policy, operation);
  script.down = true;
  EXPECT_FALSE(loop.run(std::move(waiting)).verdict);
}

TEST_F(Guarding, AKeyGuardedLocallyIsStillKnownAfterTheOutage) {
  policy.on_store_down = core::OnStoreDown::local;
  script.down = true;
  settle(admit(), Outcome::keep);
  script.down = false;
  EXPECT_EQ(admit().verdict, Verdict::replay);
}

TEST_F(Guarding, ARecordThatCannotBeReadNeverRuns) {
  loop.run(real->connect()->swap(operation.id, {}, store::Write{1, 1h, "\x7f from the future"}, net::kNever));
  for (const core::OnStoreDown choice :
       {core::OnStoreDown::refuse, core::OnStoreDown::local, core::OnStoreDown::pass}) {
    policy.on_store_down = choice;
    EXPECT_FALSE(admit().verdict);
  }
}

}  // namespace
}  // namespace semel::guard
