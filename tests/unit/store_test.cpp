// What every store must do.
#include <map>
#include <random>
#include <thread>

#include "store/memory/memory_store.hpp"
#include "store/postgres/postgres_store.hpp"
#include "store/redis/redis_store.hpp"
#include "store_rig.hpp"

namespace semel::store {
namespace {

/// `SEMEL_TEST_STORE` puts a running server in the place of the local stores.
std::vector<std::string> stores_to_test() {
  if (std::getenv("SEMEL_TEST_STORE") != nullptr) return {"server"};  // NOLINT(concurrency-mt-unsafe)
  return {"memory", "embedded", "embedded_with_constant_checkpoints"};
}

class EveryStore : public StoreRig, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "memory") use(open_memory({.clock = clock()}));
    if (GetParam() == "embedded") use(open_embedded(embedded()));
    if (GetParam() == "embedded_with_constant_checkpoints") use(open_embedded(embedded(16 * kKiB)));
    if (GetParam() == "server") use(open_server(directory.filename()));
    ASSERT_EQ(loop.run(store->inspect()), "");
  }

  static std::unique_ptr<Backend> open_server(const std::string& space) {
    const std::string url = std::getenv("SEMEL_TEST_STORE");  // NOLINT(concurrency-mt-unsafe)
    const RemoteOptions options{.space = space, .timeout = 30s};
    if (redis::has_scheme(url)) return open_redis(redis::parse_url(url), options);
    return open_postgres(url, options);
  }

  /// A server's clock cannot be moved, so it is watched.
  void let_pass(Time moment) {
    now = moment;
    while (get(0).now < moment) std::this_thread::sleep_for(1ms);
  }

  std::map<RowId, std::string> list_all(const Selection& selection) {
    std::map<RowId, std::string> values;
    Page page;
    do {
      page = loop.run(store->list(selection, page.cursor, net::kNever));
      EXPECT_EQ(page.failure, "");
      for (const auto& [id, row] : page.items) values[id] = row->value;
    } while (!page.cursor.empty());
    return values;
  }
};

INSTANTIATE_TEST_SUITE_P(, EveryStore, testing::ValuesIn(stores_to_test()),
                         [](const auto& each) { return each.param; });

TEST_P(EveryStore, CreatesOnce) {
  const Reply nothing = get(1);
  ASSERT_TRUE(nothing.status == Status::found && !nothing.row);
  const Reply first = swap(1, std::nullopt, Write{UINT64_MAX, 1h, "first", true});
  ASSERT_EQ(first.status, Status::applied);
  let_pass(first.now + 5ms);
  const Reply second = swap(1, std::nullopt, Write{2, 1h, "second"});
  ASSERT_TRUE(second.status == Status::found && second.row);
  EXPECT_EQ(second.row->value, "first");
  EXPECT_EQ(second.row->revision, UINT64_MAX);
  EXPECT_TRUE(second.row->unfinished);
  EXPECT_TRUE(nothing.now <= second.row->written_at && second.row->written_at <= first.now);
  EXPECT_EQ(second.row->expires_at, second.row->written_at + 1h);
  EXPECT_GE(second.now, first.now + 5ms);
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

TEST_P(EveryStore, APeekShowsNothingBeforeItIsDurableOrAfterItExpires) {
  net::Task<Reply> writing = store->swap(id_of(1), std::nullopt, Write{1, 20ms, "a"}, net::kNever);
  EXPECT_EQ(store->peek(id_of(1)).row != nullptr, writing.done());
  const Reply written = loop.run(std::move(writing));
  const SharedRow row = store->peek(id_of(1)).row;
  EXPECT_EQ(row ? row->value : "", GetParam() == "server" ? "" : "a");
  let_pass(written.now + 20ms);
  EXPECT_FALSE(store->peek(id_of(1)).row);
}

TEST_P(EveryStore, AnExpiredRowIsNoRow) {
  create(2, "kept", kForever);
  let_pass(swap(1, std::nullopt, Write{1, 20ms, "short", true}).now + 20ms);
  EXPECT_EQ(value_of(1), "none");
  EXPECT_EQ(list_all({}).size(), 1U);
  EXPECT_EQ(list_all({.only_unfinished = true}).size(), 0U);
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
  std::map<int, Write> model;
  for (Revision revision = 1; revision < 1000; ++revision) {
    const int id = static_cast<int>(random() % 40);
    const auto held = model.find(id);
    ASSERT_EQ(value_of(id), held == model.end() ? "none" : held->second.value);

    const auto expected = held == model.end() ? std::nullopt : std::optional(held->second.revision);
    std::optional<Write> next =
        Write{revision, 1h, std::string(500, 'x') + std::to_string(revision), random() % 2 == 0};
    if (expected && random() % 4 == 0) next.reset();
    ASSERT_EQ(swap(id, expected, next).status, Status::applied);
    model.erase(id);
    if (next) model[id] = *next;

    if (revision % 50 != 0) continue;
    std::map<RowId, std::string> unfinished;
    for (const auto& [number, write] : model) {
      if (write.unfinished) unfinished[id_of(number)] = write.value;
    }
    ASSERT_EQ(list_all({.only_unfinished = true}), unfinished);
    ASSERT_EQ(list_all({}).size(), model.size());
  }
}

TEST_P(EveryStore, ListsInPagesAndByPrefix) {
  constexpr int kCount = 3 * Page::kRows;
  std::vector<net::Task<Reply>> calls;
  calls.reserve(kCount);
  for (int id = 0; id < kCount; ++id)
    calls.push_back(store->swap(id_of(id), {}, Write{1, 1h, "x", id % 2 == 0}, net::kNever));
  for (auto& call : calls) ASSERT_EQ(loop.run(std::move(call)).status, Status::applied);

  EXPECT_EQ(list_all({}).size(), kCount);
  EXPECT_EQ(list_all({.only_unfinished = true}).size(), kCount / 2);
  for (const int id : {10, 11}) {
    const std::string prefix(id_of(id).data(), 16);
    EXPECT_EQ(list_all({prefix}), (std::map<RowId, std::string>{{id_of(id), "x"}}));
    EXPECT_EQ(list_all({prefix, true}).size(), id == 10 ? 1U : 0U);
  }
  EXPECT_EQ(loop.run(store->list({}, "not a cursor", net::kNever)).failure, kBadCursor);
}

TEST_P(EveryStore, FindsWorkWhenItIsDueAndOldestFirst) {
  const auto find = [&](size_t most) { return loop.run(store->find_work(most, net::kNever)); };
  if (find(0).failure == "it cannot hold jobs") return;
  const auto work = [](Revision revision, Duration due_in) {
    return Write{revision, kForever, std::string(9000, 'x'), true, due_in};
  };
  let_pass(swap(1, {}, work(1, 0s)).now + 2ms);
  swap(2, {}, work(1, 0s));
  swap(3, {}, work(1, 1h));
  swap(4, {}, Write{1, 1h, "a doubt", true});
  EXPECT_EQ(find(10).due, std::vector({id_of(1), id_of(2)}));
  EXPECT_EQ(find(1).due, std::vector({id_of(1)}));
  EXPECT_EQ(find(0).total, 3U);

  swap(1, 1, Write{2, 1h, "ended"});
  swap(2, 1, work(2, 1h));
  swap(3, 1, work(2, 0s));
  if (GetParam().starts_with("embedded")) {
    close();
    use(open_embedded(embedded()));
  }
  EXPECT_EQ(find(10).due, std::vector({id_of(3)}));
  swap(3, 2, std::nullopt);
  EXPECT_EQ(find(0).total, 1U);
}

TEST_P(EveryStore, CallsForOneRowThatComeTogetherHaveOneWinner) {
  for (const std::optional<Revision> expected : {std::optional<Revision>(), std::optional<Revision>(1)}) {
    std::array<net::Task<Reply>, 8> calls;
    for (auto& call : calls)
      call = store->swap(id_of(1), expected, Write{expected.value_or(0) + 1, 1h, "x"}, net::kNever);
    int wins = 0;
    for (auto& call : calls) {
      const Reply reply = loop.run(std::move(call));
      wins += reply.status == Status::applied ? 1 : 0;
      EXPECT_TRUE(reply.status == Status::applied || (reply.row && reply.row->revision == expected.value_or(0) + 1));
    }
    EXPECT_EQ(wins, 1);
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
