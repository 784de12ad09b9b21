// What every store must do.
#include <map>
#include <random>
#include <thread>

#include "store/memory/memory_store.hpp"
#include "store_rig.hpp"

namespace semel::store {
namespace {

class EveryStore : public StoreRig, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "memory") use(open_memory({.clock = clock()}));
    if (GetParam() == "embedded") use(open_embedded(embedded()));
    if (GetParam() == "embedded_with_constant_checkpoints") use(open_embedded(embedded(16 * kKiB)));
  }
};

INSTANTIATE_TEST_SUITE_P(, EveryStore, testing::Values("memory", "embedded", "embedded_with_constant_checkpoints"),
                         [](const auto& each) { return each.param; });

TEST_P(EveryStore, CreatesOnce) {
  EXPECT_EQ(value_of(1), "none");
  EXPECT_EQ(create(1, "first"), Status::applied);
  const Time written_at = now;
  advance(5s);
  const Reply second = swap(1, std::nullopt, Write{2, 1h, "second"});
  ASSERT_EQ(second.status, Status::found);
  EXPECT_EQ(second.row->value, "first");
  EXPECT_EQ(second.row->revision, 1U);
  EXPECT_EQ(second.row->written_at, written_at);
  EXPECT_EQ(second.now, written_at + 5s);
}

TEST_P(EveryStore, WritesAndDeletesOnlyTheExpectedRevision) {
  create(1, "a");
  EXPECT_EQ(swap(1, 9, Write{2, 1h, "wrong"}).status, Status::found);
  EXPECT_EQ(swap(1, 1, Write{2, 1h, "b"}).status, Status::applied);
  EXPECT_EQ(swap(1, 1, std::nullopt).status, Status::found);
  EXPECT_EQ(value_of(1), "b");
  EXPECT_EQ(swap(1, 2, std::nullopt).status, Status::applied);
  EXPECT_EQ(swap(1, 2, Write{3, 1h, "late"}).status, Status::found);
  EXPECT_EQ(value_of(1), "none");
}

TEST_P(EveryStore, AnExpiredRowIsNoRow) {
  create(1, "short", 10s);
  create(2, "kept", kForever);
  advance(10s - 1ms);
  EXPECT_EQ(value_of(1), "short");
  advance(1ms);
  EXPECT_EQ(swap(1, 1, Write{2, 1h, "late"}).status, Status::found);
  EXPECT_EQ(create(1, "again"), Status::applied);
  advance(std::chrono::years(50));
  EXPECT_EQ(value_of(2), "kept");
}

TEST_P(EveryStore, KeepsAnyBytes) {
  std::string large(5 * kMiB, '\0');
  std::ranges::generate(large, [random = std::minstd_rand(1)]() mutable { return static_cast<char>(random()); });
  create(1, large);
  create(2, "");
  EXPECT_TRUE(value_of(1) == large);
  EXPECT_EQ(value_of(2), "");
}

TEST_P(EveryStore, AgreesWithAModel) {
  std::mt19937 random(3);
  std::map<int, Row> model;
  for (Revision revision = 1; revision < 1500; ++revision) {
    advance(Duration(random() % 100));
    std::erase_if(model, [&](const auto& each) { return each.second.expires_at <= now.load(); });
    const int id = static_cast<int>(random() % 40);
    const auto held = model.find(id);
    ASSERT_EQ(value_of(id), held == model.end() ? "none" : held->second.value);

    const auto expected = held == model.end() ? std::nullopt : std::optional(held->second.revision);
    std::optional<Write> next = Write{revision, Duration(1 + (random() % 8000)), std::to_string(revision)};
    if (expected && random() % 4 == 0) next.reset();
    ASSERT_EQ(swap(id, expected, next).status, Status::applied);
    model.erase(id);
    if (next) model[id] = {revision, now, now.load() + next->lifetime, next->value};
  }
}

TEST_P(EveryStore, OneOfManyLoopsWinsEachRow) {
  constexpr int kContested = 400;
  constexpr int kAtOnce = 20;
  std::array<std::atomic<int>, kContested> wins{};
  const auto compete = [&](Revision revision) {
    net::Loop own_loop;
    const std::unique_ptr<Store> own = backend->connect();
    for (int first = 0; first < kContested; first += kAtOnce) {
      std::array<net::Task<Reply>, kAtOnce> calls;
      for (int id = first; auto& call : calls) call = own->swap(id_of(id++), {}, Write{revision, 1h, "x"}, net::kNever);
      for (int id = first; auto& call : calls) wins[id++] += own_loop.run(std::move(call)).status == Status::applied;
    }
  };
  {
    std::vector<std::jthread> threads;
    for (Revision revision = 1; revision <= 4; ++revision) threads.emplace_back(compete, revision);
  }
  for (const std::atomic<int>& count : wins) ASSERT_EQ(count, 1);
}

using MemoryStore = StoreRig;

TEST_F(MemoryStore, WhenFullRefusesOnlyNewRowsAndEvictsNothing) {
  use(open_memory({.max_bytes = 1000, .clock = clock()}));
  create(1, std::string(1000, 'x'), 10s);
  EXPECT_EQ(create(2, "new"), Status::full);
  EXPECT_EQ(create(1, "again"), Status::found);
  EXPECT_EQ(swap(1, 1, Write{2, 10s, std::string(2000, 'y')}).status, Status::applied);
  advance(10s);
  EXPECT_EQ(create(2, "new"), Status::applied);
}

}  // namespace
}  // namespace semel::store
