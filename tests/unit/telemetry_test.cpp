#include <future>

#include <gtest/gtest.h>
#include <unistd.h>

#include "base/file_descriptor.hpp"
#include "telemetry/audit/audit_trail.hpp"
#include "telemetry/event_log.hpp"

namespace semel::telemetry {
namespace {

constexpr size_t kBulkOfActions = 40'000;

size_t occurrences(std::string_view text, std::string_view part) {
  size_t count = 0;
  for (size_t at = 0; (at = text.find(part, at)) != std::string_view::npos; ++at) ++count;
  return count;
}

/// Takes nothing until it is let go.
class StuckCourier final : public Courier {
 public:
  StuckCourier(std::shared_future<void> let_go, std::string& taken) : let_go_(std::move(let_go)), taken_(taken) {}

  net::Task<std::optional<Failure>> carry(const Batch& batch) override {
    let_go_.wait();
    taken_ += batch.bytes;
    co_return std::nullopt;
  }

 private:
  std::shared_future<void> let_go_;
  std::string& taken_;
};

/// Standard error as a pipe that nobody reads until `read_all`.
class StuckStandardError : Pinned {
 public:
  StuckStandardError() {
    std::array<int, 2> ends{};
    EXPECT_EQ(::pipe(ends.data()), 0);
    reading_ = FileDescriptor(ends[0]);
    ::dup2(FileDescriptor(ends[1]).get(), STDERR_FILENO);
  }

  void restore() { ::dup2(original_.get(), STDERR_FILENO); }

  std::string read_all() {
    std::string text;
    Bytes<4096> piece{};
    for (ssize_t size = 0; (size = ::read(reading_.get(), piece.data(), piece.size())) > 0;) {
      text.append(piece.data(), static_cast<size_t>(size));
    }
    return text;
  }

 private:
  FileDescriptor original_{::dup(STDERR_FILENO)};
  FileDescriptor reading_;
};

class Telemetry : public testing::Test {
 protected:
  core::Policy policy;
  core::Operation operation{.key_as_sent = "k", .method = "POST", .path = "/"};
  std::promise<void> let_go;
  std::string taken;
  std::function<std::unique_ptr<Courier>()> stuck = [this] {
    return std::make_unique<StuckCourier>(let_go.get_future(), taken);
  };

  core::Event by_operator(std::string_view remark = "") {
    return {core::Event::Kind::found_not_done, policy, operation, nullptr, 0, remark, core::Actor::person};
  }
};

TEST_F(Telemetry, ALogThatIsNotReadLosesNoOperatorsAction) {
  StuckStandardError output;
  std::future<std::string> text;
  {
    Log log(LogFormat::json, Level::error);
    EventLog events(log);
    for (size_t made = 0; made < kBulkOfActions; ++made) {
      events.record(by_operator());
      log.write(Level::error, "noise");
    }
    text = std::async(std::launch::async, [&] { return output.read_all(); });
  }
  output.restore();
  const std::string lines = text.get();
  EXPECT_EQ(occurrences(lines, R"("by":"operator")"), kBulkOfActions);
  EXPECT_LT(occurrences(lines, "noise"), kBulkOfActions);
}

TEST_F(Telemetry, AFullSpoolDropsOnlyWhatIsNotEssential) {
  Log log(LogFormat::text, Level::error);
  {
    Spool spool({"test items", "nowhere", 2, kMiB, 2, 1h, 1h, 1h}, log, stuck);
    for (const char* item : {"a", "b", "c"}) spool.add(item);
    spool.add("D", true);
    EXPECT_FALSE(spool.overfull());
    spool.add("E", true);
    EXPECT_TRUE(spool.overfull());
    spool.add("F", true);
    EXPECT_EQ(spool.figures().dropped, 1);
    let_go.set_value();
  }
  EXPECT_EQ(taken, "abDEF");
}

TEST_F(Telemetry, AFullAuditTrailStillTakesOperatorsActions) {
  Log log(LogFormat::text, Level::error);
  operation.path.resize(4000, 'p');
  {
    AuditTrail trail("semel", "nowhere", log, stuck);
    while (trail.spool().figures().dropped == 0) trail.record({core::Event::Kind::claimed, policy, operation});
    trail.record(by_operator(std::string_view("a\0\xff\n", 4)));
    EXPECT_EQ(trail.spool().figures().dropped, 1);
    let_go.set_value();
    while (trail.spool().figures().queued > 0) std::this_thread::yield();
  }
  EXPECT_TRUE(taken.ends_with("\"remark\":\"a \ufffd\\n\"}\n"));
}

}  // namespace
}  // namespace semel::telemetry
