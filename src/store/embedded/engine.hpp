#pragma once

#include <condition_variable>
#include <mutex>
#include <vector>

#include "net/doorbell.hpp"
#include "store/due_index.hpp"
#include "store/embedded/archive.hpp"
#include "store/embedded/journal.hpp"

namespace semel::store::embedded {

struct Change {
  std::optional<Revision> expected;
  SharedRow next;
};

/// The embedded store, as all loops share it.
///
/// A write goes into the `active` table and joins the next batch, which the writer thread syncs to the journal.
/// When a journal file is full, its table is `retired`, and the checkpoint thread adds it to the archive. It stays
/// on as a cache until the next one takes its place.
class Engine : Pinned {
 public:
  static constexpr std::string_view kFailedCause = "a write to the disk failed, and Semel must be restarted";

  /// What the archive held for an id that is in neither table.
  struct Archived {
    /// How many tables had left memory by then. If more have, the row may be out of date.
    std::optional<uint64_t> generation;
    SharedRow row;
  };

  /// A reply that may be given once `batch` is durable.
  struct Step {
    Reply reply;
    uint64_t batch = 0;
  };

  explicit Engine(EmbeddedOptions options);
  ~Engine();

  /// Reads a row, or changes it. Returns nothing if the caller must first put the archive's row into `archived`,
  /// which is read outside of the lock.
  std::optional<Step> step(const RowId& id, const std::optional<Change>& change, Archived& archived);

  /// Blocks. False if the archive cannot be read.
  bool offer_all(PageIds& ids);

  Work find_work(size_t most);

  /// Has the waiting writes synced, and rings `bell` once when `batch` may have become durable.
  void commit(uint64_t batch, net::Doorbell& bell);
  void forget(net::Doorbell& bell);

  [[nodiscard]] uint64_t durable() const { return durable_; }
  [[nodiscard]] bool failed() const { return failed_; }
  [[nodiscard]] Time now() const { return options_.clock(); }
  Archive& archive() { return archive_; }

 private:
  using Lock = std::unique_lock<std::mutex>;
  using Changes = std::vector<std::pair<RowId, SharedRow>>;

  [[nodiscard]] const Entry* find(const RowId& id) const;
  [[nodiscard]] std::string_view why_full() const;

  void index_work();
  void write_batches();
  void write_batch(Lock& lock);
  std::error_code append(uint64_t number, const Changes& changes);
  void check_room(size_t bytes);
  void tidy(Lock& lock);
  void retire_active();
  void start_checkpoint();
  void ring_bells();
  void make_checkpoints();

  EmbeddedOptions options_;
  Directory directory_;
  Archive archive_;

  // The writer thread's own.
  Journal journal_;
  Buffer encoded_;
  Changes writing_;
  net::Deadline next_space_check_;
  bool low_on_space_ = false;

  std::mutex mutex_;
  Table active_;
  Table retired_;
  /// The table that was retired before, until the checkpoint thread frees it.
  Table dropped_;
  uint64_t generation_ = 0;
  DueIndex work_;
  /// The last batch of `retired_`, until the archive has it.
  std::optional<uint64_t> checkpoint_due_;
  bool checkpoint_failing_ = false;
  Changes pending_;
  size_t pending_bytes_ = 0;
  uint64_t pending_batch_ = 0;
  bool commit_asked_ = false;
  std::vector<net::Doorbell*> bells_;
  std::condition_variable wake_writer_;
  std::condition_variable wake_checkpointer_;

  std::atomic<uint64_t> durable_ = 0;
  std::atomic<bool> failed_ = false;
  std::atomic<bool> disk_full_ = false;
  std::atomic<bool> stopping_ = false;

  std::jthread writer_;
  std::jthread checkpointer_;
};

}  // namespace semel::store::embedded
