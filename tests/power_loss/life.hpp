#pragma once

#include <mutex>
#include <optional>

#include "disk.hpp"
#include "net/loop.hpp"
#include "store/store.hpp"

namespace semel::power_loss {

/// What the store has told its callers. An absent key has no row.
struct Promises {
  using Rows = std::map<int, store::Write>;

  Rows acknowledged;
  /// The same with the writes that are on their way, each of which may or may not be kept.
  Rows hoped_for;
  std::optional<Bytes<32>> secret;
};

/// All that there is at some moment.
struct Moment {
  Image image = empty_image();
  std::shared_ptr<const Promises> promises = std::make_shared<Promises>();
  /// How it came about, for a failure's message.
  std::string story;
};

/// One run of the embedded store, on a disk as an earlier run left it. The methods return what is wrong, or nothing.
class Life : Pinned {
 public:
  using Watcher = std::function<Disk::Sync(Life& life, const Call& call, const std::string& name)>;

  Life(const Moment& start, Watcher watcher, Duration tidy_after = 1h);

  /// Opens the store, and compares all that it holds with what was promised.
  std::string recover();

  /// Claims, renews, settles or releases a few keys at once.
  std::string work(std::mt19937& random);

  /// Any thread may ask.
  Moment now(std::string_view event);

  void stop() {
    store_.reset();
    backend_.reset();
  }

  store::Store& store() { return *store_; }
  [[nodiscard]] std::filesystem::path directory() const { return disk_.root() / "data" / "store"; }

 private:
  std::string use_secret();
  std::string read_rows(Promises::Rows& rows);
  std::string compare_indexes(const Promises::Rows& rows);
  void promise(Promises promises);

  std::string story_;
  Duration tidy_after_;
  int rounds_ = 0;
  std::mutex mutex_;
  std::shared_ptr<const Promises> promises_;
  Disk disk_;
  net::Loop loop_;
  std::unique_ptr<store::Backend> backend_;
  std::unique_ptr<store::Store> store_;
};

}  // namespace semel::power_loss
