#include "jobs/relay.hpp"

#include <gtest/gtest.h>

#include "guard/claim.hpp"
#include "net/loop.hpp"
#include "store/memory/memory_store.hpp"

namespace semel::jobs {
namespace {

/// Confirms what it was sent whenever the loop has nothing else to do.
class SlowPublisher final : public Publisher {
 public:
  [[nodiscard]] bool ready() const override { return true; }

  uint64_t most_under_way = 0;

 private:
  bool send(const Message& /*message*/, uint64_t /*number*/) override { return true; }

  net::Task<> keep_confirming() {
    for (uint64_t confirmed = 0;; confirmed = last_number()) {
      co_await net::until_idle();
      most_under_way = std::max(most_under_way, last_number() - confirmed);
      settle(confirmed + 1, last_number(), true);
    }
  }

  net::Task<> confirming_ = keep_confirming();
};

TEST(Relay, HoldsOnlyAFewLargeJobsAtATime) {
  net::Loop loop;
  const std::unique_ptr<store::Backend> store = store::open_memory();
  const auto terms = std::make_shared<const Terms>();
  Office office;
  office.terms_for = [&](const core::Record&) { return std::shared_ptr(terms); };
  office.desks.push_back({"memory", std::make_unique<guard::Guard>(*store, *store, 1s, [](const core::Event&) {})});

  const core::Plan plan{"order", 1, {{"step", "action", "", 1s, true}}};
  const std::string job = core::encode(core::new_job(plan, {}, std::string(30 * kMiB, 'x')));
  for (char id = 0; id < 6; ++id) {
    const core::Operation operation{{id}, {}, {}, "key", "POST", "/orders"};
    ASSERT_TRUE(loop.run(office.desks[0].guard->accept(terms->policy, operation, job)).claim);
  }

  SlowPublisher publisher;
  EXPECT_EQ(loop.run(relay_due(office, office.desks[0], publisher)), 6U);
  EXPECT_EQ(publisher.most_under_way, 4U);
}

}  // namespace
}  // namespace semel::jobs
