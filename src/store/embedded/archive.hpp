#pragma once

#include <atomic>
#include <thread>

#include "store/embedded/directory.hpp"
#include "store/embedded/embedded_store.hpp"
#include "store/embedded/row_format.hpp"

namespace rocksdb {
class DB;
}

namespace semel::store::embedded {

/// The rows that have left the journal, in RocksDB. They arrive as whole sorted files, so that a claim that was
/// settled in time never costs RocksDB anything. Any thread may read.
class Archive : Pinned {
 public:
  struct Read {
    enum class Status : uint8_t { ok, needs_disk, failed };

    Status status;
    SharedRow row{};
  };

  Archive(const Directory& directory, const EmbeddedOptions& options);
  ~Archive();

  /// The number of the last batch that it held when it was opened.
  [[nodiscard]] uint64_t checkpoint() const { return checkpoint_; }

  /// Never blocks. The filters in memory answer for nearly every key that is new.
  Read read_cached(const RowId& id) { return read(id, false); }
  Read read(const RowId& id) { return read(id, true); }

  /// Blocks. False if it cannot be read.
  bool offer_all(PageIds& ids);

  /// The same for the rows that are work.
  bool for_each_due(const std::function<void(const RowId&, Time)>& visit);

  [[nodiscard]] uint64_t bytes_on_disk() const;

  /// Adds the rows and the new checkpoint, durably and at once. Returns why it could not, or nothing.
  std::string add(const Table& rows, uint64_t checkpoint);

 private:
  Read read(const RowId& id, bool may_block);
  void reclaim_until(const std::stop_token& stop);

  const EmbeddedOptions& options_;
  std::filesystem::path path_;
  std::unique_ptr<rocksdb::DB> db_;
  uint64_t checkpoint_ = 0;
  std::atomic<bool> reported_unreadable_ = false;
  std::jthread reclaimer_;
};

}  // namespace semel::store::embedded
