// The library's own calls. tests/e2e/test_library*.py cover its answers over HTTP, and the stores on a server.
#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <set>
#include <thread>

#include <gmock/gmock.h>

#include "library/policy.hpp"
#include "semel/postgres.hpp"

namespace semel {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using RunStatus = Result::Status;

Returned give_value(const std::string& /*attempt*/) { return "value"; }
Returned fail_midway(const std::string& /*attempt*/) { throw std::domain_error("midway"); }

Request keyed_request() { return {"POST", "/payments", {{"Idempotency-Key", "key"}}}; }

class Library : public testing::TestWithParam<bool> {
 protected:
  Library() { std::filesystem::remove_all(directory); }
  ~Library() override { std::filesystem::remove_all(directory); }

  [[nodiscard]] Store open(const StoreOptions& options = {}) const {
    return GetParam() ? embedded_store(directory, options) : memory_store(options);
  }

  static std::vector<Doubt> doubts_in(const Store& store) {
    std::vector<Doubt> doubts;
    store.for_each_doubt([&](const Doubt& doubt) { doubts.push_back(doubt); });
    return doubts;
  }

  std::string directory = testing::TempDir() + "semel-library-" + std::to_string(getpid());
};

INSTANTIATE_TEST_SUITE_P(OnDisk, Library, testing::Bool());

TEST_P(Library, RunsAFunctionOnceForEachScopeAndKey) {
  const Guard guard(open());
  EXPECT_EQ(guard.run({"orders", "1", R"({"a":1})"}, give_value).status, RunStatus::ran);
  const Result again = guard.run({"orders", "1", R"({ "a": 1.0 })"}, fail_midway);
  EXPECT_EQ(again.status, RunStatus::replayed);
  EXPECT_EQ(again.value, "value");
  EXPECT_EQ(guard.run({"refunds", "1"}, give_value).status, RunStatus::ran);

  const Result changed = guard.run({"orders", "1", R"({"a":2})"}, fail_midway);
  EXPECT_EQ(changed.status, RunStatus::rejected);
  EXPECT_EQ(changed.code, "payload-mismatch");
  EXPECT_EQ(guard.run({"orders"}, fail_midway).code, "key-missing");
  EXPECT_EQ(guard.run({"orders", "a\nb"}, fail_midway).code, "key-invalid");
  EXPECT_THROW((void)guard.run({"..", "1"}, give_value), std::invalid_argument);
}

TEST_P(Library, FindsAMessagesKeyInItsPayload) {
  const Guard guard(open(), {.key = {"json:/id"}, .keep_response = false});
  const Message message{.scope = "events", .payload = R"({"id":7})"};
  EXPECT_EQ(guard.run(message, give_value).value, "value");
  const Result again = guard.run(message, fail_midway);
  EXPECT_EQ(again.status, RunStatus::not_kept);
  EXPECT_TRUE(again.done());
}

TEST_P(Library, DecliningFreesTheKey) {
  const Guard guard(open());
  const Result returned = guard.run({"orders", "1"}, [](const auto&) { return Declined("no stock"); });
  const Result thrown = guard.run({"orders", "1"}, [](const auto&) -> Returned { throw Declined("no funds"); });
  EXPECT_EQ(returned.status, RunStatus::declined);
  EXPECT_EQ(returned.value, "no stock");
  EXPECT_EQ(thrown.status, RunStatus::declined);
  EXPECT_EQ(guard.run({"orders", "1"}, give_value).status, RunStatus::ran);
}

TEST_P(Library, AnExceptionIsADoubtThatCodeCanSettle) {
  const Store store = open();
  const Guard guard(store);
  EXPECT_THROW((void)guard.run({"orders", "1"}, fail_midway), std::domain_error);
  EXPECT_EQ(guard.run({"orders", "1"}, give_value).status, RunStatus::in_doubt);
  const Doubt first = doubts_in(store).at(0);
  EXPECT_EQ(first.key + first.path, "1/orders");
  EXPECT_TRUE(guard.resolve(first, std::nullopt));

  EXPECT_THROW((void)guard.run({"orders", "1"}, fail_midway), std::domain_error);
  EXPECT_FALSE(guard.resolve(first, std::nullopt)) << "that verdict was about another attempt";
  EXPECT_TRUE(guard.resolve(doubts_in(store).at(0), Response{.body = "found"}));
  EXPECT_EQ(guard.run({"orders", "1"}, fail_midway).value, "found");
  EXPECT_TRUE(doubts_in(store).empty());
  EXPECT_THROW((void)guard.resolve({}, std::nullopt), std::invalid_argument);
}

TEST_P(Library, AHandlerMayUseTheGuardAndIsNoDoubtWhileItRuns) {
  const Store store = open();
  const Guard guard(store);
  const Result outer = guard.run({"orders", "1"}, [&](const auto&) {
    EXPECT_EQ(guard.run({"orders", "1"}, fail_midway).status, RunStatus::try_later);
    EXPECT_TRUE(doubts_in(store).empty());
    return guard.run({"orders", "2"}, give_value).value;
  });
  EXPECT_EQ(outer.value, "value");
}

TEST_P(Library, ManyThreadsAndGuardsShareAStore) {
  constexpr int kKeys = 100;
  const Store store = open();
  std::atomic<int> runs = 0;
  std::vector<std::jthread> threads;
  for (const Duration wait : {0s, 0s, 0s, 30s, 30s}) {
    threads.emplace_back([&runs, guard = Guard(store, {.wait = wait})] {
      for (int key = 0; key < kKeys; ++key) {
        (void)guard.run({"orders", std::to_string(key)}, [&](const auto&) { return std::to_string(++runs); });
      }
    });
  }
  threads.clear();
  EXPECT_EQ(runs, kKeys);
}

TEST_P(Library, EventsComeOnTheCallersThreadAndMayThrow) {
  std::vector<std::string> events;
  std::string log;
  const auto on_event = [&, caller = std::this_thread::get_id()](const Event& event) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    events.push_back(event.route + " " + std::string(event.name) + " " + std::to_string(event.status));
    throw std::runtime_error("no metrics");
  };
  const auto on_log = [&](Severity, std::string_view message) {
    log = message;
    throw std::runtime_error("no log");
  };
  const Guard guard(open({.on_event = on_event, .on_log = on_log}), {.route = "pay"});
  for (int count = 0; count < 2; ++count) {
    EXPECT_EQ(guard.handle(keyed_request(), [](const auto&) { return Response{201}; }).status, 201);
  }
  EXPECT_THAT(events, ElementsAre("pay claimed 0", "pay kept 201", "pay replayed 201"));
  EXPECT_THAT(log, HasSubstr("no metrics"));
}

TEST_P(Library, StoresOnlyHeadersThatAreSafeToReplay) {
  const Guard guard(open());
  const auto handler = [](const auto&) {
    return Response{201, {{"A", "1"}, {"B", "1\r\nC: 2"}, {"Connection", "close"}, {"Content-Length", "9"}}};
  };
  guard.handle(keyed_request(), handler);
  std::vector<std::string> names;
  for (const auto& header : guard.handle(keyed_request(), handler).headers) names.push_back(header.first);
  EXPECT_THAT(names, ElementsAre("A", "Idempotency-Key", "X-Idempotency-Cache-Status", "Idempotent-Replayed"));
}

TEST_P(Library, ATicketOutlivesItsGuardAndStoreAndIsADoubtIfDropped) {
  std::vector<std::string_view> events;
  {
    Ticket ticket =
        Guard(open({.on_event = [&](const Event& event) { events.push_back(event.name); }})).open(keyed_request());
    ticket.wait();
    EXPECT_TRUE(ticket.may_run());
    EXPECT_THROW(ticket.take_answer(), std::logic_error);
  }
  EXPECT_THAT(events, ElementsAre("claimed", "put_in_doubt"));
}

TEST_P(Library, LeavesSignalsToTheHost) {
  const auto threads = [] {
    const std::filesystem::directory_iterator tasks("/proc/self/task");
    return std::set<std::filesystem::path>(begin(tasks), end(tasks));
  };
  const auto signals = [](const std::filesystem::path& thread, const std::string& field) {
    std::ifstream status(thread / "status");
    std::string word;
    while (status >> word && word != field) {
    }
    status >> word;
    // The higher ones are the C library's own.
    return std::stoull(word, nullptr, 16) & 0x7fff'ffffU;
  };
  const auto handling = [&] {
    const std::string self = "/proc/thread-self";
    return std::tuple(signals(self, "SigBlk:"), signals(self, "SigIgn:"), signals(self, "SigCgt:"));
  };
  // A sanitizer starts a thread of its own along with the first.
  std::thread([] {}).join();
  const auto threads_before = threads();
  const auto handling_before = handling();

  const Store store = open();
  EXPECT_EQ(handling(), handling_before);
  int started = 0;
  for (const std::filesystem::path& thread : threads()) {
    if (threads_before.contains(thread)) continue;
    ++started;
    for (const int signal : {SIGPIPE, SIGTERM, SIGINT}) EXPECT_NE(signals(thread, "SigBlk:") >> (signal - 1) & 1U, 0U);
  }
  EXPECT_GT(started, 0);
}

TEST(LibraryPolicy, HasTheGatewaysDefaults) {
  const auto members = [](const core::Policy& policy) {
    const auto& [route, mode, methods, key, require_key, key_format, caller, credentials, fingerprint, ignore,
                 mismatch_status, ttl, doubt_ttl, wait, lease, outcomes, on_doubt, max_doubts, on_store_down,
                 keep_response, replay_cookies, max_request, max_response] = policy;
    return std::tuple(route, mode, methods, key, require_key, key_format, caller, credentials, fingerprint, ignore,
                      mismatch_status, ttl, doubt_ttl, wait, lease, outcomes, on_doubt, max_doubts.has_value(),
                      on_store_down, keep_response, replay_cookies, max_request, max_response);
  };
  EXPECT_EQ(members(library::checked({})), members(core::Policy()));
}

TEST(LibraryPolicy, AMistakeNamesItsSetting) {
  const std::vector<std::pair<std::string, Policy>> mistakes{
      {"methods", {.methods = {"*"}}},
      {"key", {.key = {"Idempotency-Key"}}},
      {"caller", {.caller = {"jwt:sub"}}},
      {"ttl", {.ttl = 0s}},
      {"ignore", {.ignore = {"sent"}}},
      {"mismatch_status", {.mismatch_status = 200}},
      {"lease", {.lease = 1ms}},
      {"outcomes", {.outcomes = {{"1xx", Outcome::keep}}}},
      {"max_doubts", {.max_doubts = Policy::Rate{0, 1s}}},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { library::checked(mistake.second); },
                ThrowsMessage<std::invalid_argument>(HasSubstr(mistake.first + ": expected")));
  }
}

TEST(LibraryStore, RefusesWhatItCannotUse) {
  const auto without_secret = ThrowsMessage<std::invalid_argument>(testing::Not(HasSubstr("hush")));
  EXPECT_THAT([] { redis_store("postgres://a:hush@host"); }, without_secret);
  EXPECT_THAT([] { redis_store("redis://a:hush@host:port"); }, without_secret);
  EXPECT_THAT([] { postgres_store("password=hush"); }, without_secret);
  EXPECT_THAT([] { embedded_store("redis://a:hush@host"); }, without_secret);
  EXPECT_THROW(embedded_store("/dev/null/store"), StoreError);
  EXPECT_THROW(memory_store({.space = ""}), std::invalid_argument);
  EXPECT_THAT([] { in_transaction(memory_store(), nullptr); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("postgres_store")));
}

}  // namespace
}  // namespace semel
