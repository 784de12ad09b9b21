// What only the embedded store must do: survive, notice damage, and give disk back.
#include <csignal>
#include <fstream>
#include <thread>

#include <gmock/gmock.h>
#include <sys/resource.h>

#include "store_rig.hpp"

namespace semel::store {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

constexpr int kBlock = 4096;
constexpr int kRows = 10;

class Embedded : public StoreRig {
 protected:
  /// Leaves a closed store whose journal has one batch, of one block, for each row.
  void fill(size_t journal_bytes = 32 * kMiB, int rows = kRows) {
    use(open_embedded(embedded(journal_bytes)));
    for (int id = 0; id < rows; ++id) ASSERT_EQ(create(id, "row " + std::to_string(id)), Status::applied);
    close();
  }

  void overwrite(const std::string& name, int offset, const std::string& bytes) {
    std::fstream file(directory / name, std::ios::in | std::ios::out | std::ios::binary);
    file.seekp(offset);
    ASSERT_TRUE(file << bytes);
  }

  /// A power cut can lose the mark, since it is never synced.
  void lose_the_mark() { fs::resize_file(directory / "acknowledged", 0); }

  std::string refusal() {
    try {
      open_embedded(embedded());
    } catch (const std::runtime_error& error) {
      return error.what();
    }
    return "it opened";
  }

  [[nodiscard]] size_t bytes_on_disk() const {
    size_t total = 0;
    std::error_code vanished;
    for (const auto& entry : fs::recursive_directory_iterator(directory)) {
      if (const size_t size = entry.file_size(vanished); !vanished) total += size;
    }
    return total;
  }
};

TEST_F(Embedded, KeepsRowsAndDeletionsAcrossRestartsAtEveryStage) {
  for (int round = 0; round < 12; ++round) {
    use(open_embedded(embedded(16 * kKiB)));
    for (int id = 0; id < round * 7; ++id)
      ASSERT_EQ(value_of(id), id % 7 == 0 && id < (round - 1) * 7 ? "none" : "kept");
    for (int id = round * 7; id < (round + 1) * 7; ++id) create(id, "kept");
    if (round > 0) swap((round - 1) * 7, 1, std::nullopt);
    close();
  }
}

TEST_F(Embedded, ToleratesATornTail) {
  fill();
  lose_the_mark();
  overwrite("journal-0.log", ((kRows - 1) * kBlock) + 40, "torn");
  use(open_embedded(embedded()));
  EXPECT_EQ(value_of(kRows - 2), "row 8");
  EXPECT_EQ(create(kRows - 1, "anew"), Status::applied);
  close();
  use(open_embedded(embedded()));
  EXPECT_EQ(value_of(kRows - 1), "anew");
}

TEST_F(Embedded, ToleratesATornManifestButNotADamagedOne) {
  fill(16 * kKiB, 40);
  std::string name;
  std::getline(std::ifstream(directory / "rows/CURRENT"), name);
  const int end = static_cast<int>(fs::file_size(directory / "rows" / name));
  const std::string header = "\x11\x22\x33\x44\x4c\x04\x01";  // Of a whole record with 1,100 bytes.
  overwrite("rows/" + name, end, header + std::string(1100, 'x'));
  EXPECT_THAT(refusal(), HasSubstr("checksum mismatch"));
  overwrite("rows/" + name, end, header + std::string(1100, '\0'));
  use(open_embedded(embedded()));
  for (int id = 0; id < 40; ++id) EXPECT_EQ(value_of(id), "row " + std::to_string(id));
}

TEST_F(Embedded, RefusesAChangeToAnyByteOfAnEarlierBatch) {
  fill();
  lose_the_mark();
  for (int offset = 4 * kBlock; offset < (4 * kBlock) + 80; offset += 3) {
    std::ifstream file(directory / "journal-0.log", std::ios::binary);
    const char original = static_cast<char>(file.seekg(offset).get());
    overwrite("journal-0.log", offset, {static_cast<char>(~original)});
    ASSERT_THAT(refusal(), HasSubstr("damaged: batch 5 of its log")) << offset;
    overwrite("journal-0.log", offset, {original});
  }
  EXPECT_EQ(refusal(), "it opened");
}

TEST_F(Embedded, RefusesAZeroedFirstBlock) {
  fill();
  lose_the_mark();
  overwrite("journal-0.log", 0, std::string(kBlock, '\0'));
  EXPECT_THAT(refusal(), HasSubstr("damaged: batch 1 of its log"));
}

TEST_F(Embedded, RefusesALostTailThatWasAcknowledged) {
  fill();
  fs::resize_file(directory / "journal-0.log", size_t{kRows - 1} * kBlock);
  EXPECT_THAT(refusal(), HasSubstr("damaged: batch 10 of its log"));
}

TEST_F(Embedded, RefusesWhenAnyPartIsMissing) {
  fill(16 * kKiB, 40);
  for (const char* name : {"FORMAT", "journal-0.log", "journal-1.log", "acknowledged", "rows"}) {
    fs::rename(directory / name, directory / "elsewhere");
    EXPECT_THAT(refusal(), HasSubstr("damaged")) << name;
    fs::remove_all(directory / name);
    fs::rename(directory / "elsewhere", directory / name);
  }
  EXPECT_EQ(refusal(), "it opened");
}

TEST_F(Embedded, NeverTakesADamagedRowForAMissingOne) {
  fill(16 * kKiB, 40);
  for (const auto& entry : fs::directory_iterator(directory / "rows")) {
    if (entry.path().extension() == ".sst") overwrite("rows/" + entry.path().filename().string(), 50, "damage");
  }
  if (refusal().find("damaged") != std::string::npos) return;
  use(open_embedded(embedded()));
  EXPECT_EQ(create(0, "again"), Status::not_sent);
}

TEST_F(Embedded, RefusesASecondOwnerAndANewerFormat) {
  use(open_embedded(embedded()));
  EXPECT_THAT(refusal(), HasSubstr("another process"));
  close();
  std::ofstream(directory / "FORMAT") << "semel-store 2\n";
  EXPECT_THAT(refusal(), HasSubstr("a newer Semel wrote it in format 2"));
}

TEST_F(Embedded, SaysSoWhenThereIsNoRoomToStartAndLosesNothing) {
  fill();
  std::signal(SIGXFSZ, SIG_IGN);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit none{0, usual.rlim_max};
  setrlimit(RLIMIT_FSIZE, &none);
  const std::string message = refusal();
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_THAT(message, HasSubstr("File too large"));
  use(open_embedded(embedded()));
  EXPECT_EQ(value_of(kRows - 1), "row 9");
}

TEST_F(Embedded, GivesBackTheDiskOfExpiredRows) {
  EmbeddedOptions options = embedded(4 * kMiB);
  options.tidy_after = 10ms;
  use(open_embedded(options));
  create(0, "lasting", kForever);
  for (int id = 1; id <= 30; ++id) create(id, std::string(kMiB, 'x'), 1h);
  EXPECT_GT(bytes_on_disk(), 30 * kMiB);
  advance(1h);
  const net::Deadline deadline = net::after(60s);
  while (bytes_on_disk() > 4 * kMiB && net::Clock::now() < deadline) std::this_thread::sleep_for(20ms);
  EXPECT_LE(bytes_on_disk(), 4 * kMiB);
  EXPECT_EQ(value_of(0), "lasting");
}

}  // namespace
}  // namespace semel::store
