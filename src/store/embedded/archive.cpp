#include "store/embedded/archive.hpp"

#include <condition_variable>

#include <boost/endian/conversion.hpp>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/table.h>
#include <sys/stat.h>

#include "base/buffer.hpp"
#include "store/embedded/expiry.hpp"
#include "store/embedded/torn_manifest.hpp"

namespace semel::store::embedded {
namespace {

/// Sorts before every row.
constexpr std::string_view kCheckpointKey = "checkpoint";
constexpr size_t kBlockCacheBytes = 32 * kMiB;
constexpr Duration kPauseAfterFailedReclaim = 30s;

class RowKey {
 public:
  explicit RowKey(const RowId& id, char prefix = kRowKeyPrefix) : bytes_{prefix} {
    as_text(id).copy(&bytes_[1], id.size());
  }
  [[nodiscard]] rocksdb::Slice slice() const { return as_text(bytes_); }

 private:
  Bytes<1 + sizeof(RowId)> bytes_;
};

RowId id_in(const rocksdb::Slice& key) { return Unpacker(key.ToStringView().substr(1)).bytes<sizeof(RowId)>(); }

/// Every failure comes back as a status. A log file would only add one: Debian's build aborts if it cannot be written.
class NoLog final : public rocksdb::Logger {
 public:
  using Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

rocksdb::Options database_options(const WallClock& clock) {
  rocksdb::BlockBasedTableOptions table;
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(16));
  table.block_cache = rocksdb::NewLRUCache(kBlockCacheBytes);
  table.block_size = 8 * kKiB;
  table.checksum = rocksdb::kXXH3;

  rocksdb::Options options;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.compression = rocksdb::kNoCompression;
  // Ids are random, so levelled compaction would rewrite each row some ten times, and this about three.
  options.compaction_style = rocksdb::kCompactionStyleUniversal;
  options.level0_file_num_compaction_trigger = 8;
  options.compaction_options_universal.min_merge_width = 4;
  options.compaction_options_universal.size_ratio = 20;
  options.target_file_size_base = 256 * kMiB;
  options.max_background_compactions = 2;  // So that a long merge does not let small files pile up.
  options.compaction_readahead_size = 2 * kMiB;
  options.bytes_per_sync = 1 * kMiB;  // Or the journal's syncs would queue behind a whole file's.
  options.allow_fallocate = false;
  options.max_manifest_file_size = 16 * kMiB;
  options.info_log = std::make_shared<NoLog>();
  options.stats_dump_period_sec = options.stats_persist_period_sec = 0;
  enable_expiry(options, clock);
  return options;
}

struct Sortable {
  /// The id's first bytes nearly always decide, and having them at hand saves a cache miss for each comparison.
  uint64_t prefix;
  const RowId* id;
  const Row* row;
  bool changes_mark;
};

std::vector<Sortable> sorted_by_id(const Table& rows) {
  std::vector<Sortable> sorted;
  sorted.reserve(rows.size());
  for (const auto& [id, entry] : rows) {
    sorted.push_back({boost::endian::load_big_u64(reinterpret_cast<const unsigned char*>(id.data())), &id,
                      entry.row.get(), entry.unfinished || entry.may_be_marked});
  }
  std::ranges::sort(sorted, [](const Sortable& a, const Sortable& b) {
    return a.prefix != b.prefix ? a.prefix < b.prefix : as_text(*a.id) < as_text(*b.id);
  });
  return sorted;
}

/// In id order the rows lie all over memory, and waiting for each would be half of a checkpoint's time.
void prefetch_ahead(const std::vector<Sortable>& sorted, size_t at) {
  if (at + 8 >= sorted.size()) return;
  __builtin_prefetch(sorted[at + 8].id);
  __builtin_prefetch(sorted[at + 8].row);
  if (const Row* row = sorted[at + 4].row) prefetch_value(*row);
}

rocksdb::Status write_file(rocksdb::SstFileWriter& file, const Table& rows, uint64_t checkpoint, Time now) {
  Buffer value;
  Packer out(value);
  out.number(checkpoint);
  rocksdb::Status status = file.Put(kCheckpointKey, value.view());
  const std::vector<Sortable> sorted = sorted_by_id(rows);
  for (size_t at = 0; at < sorted.size() && status.ok(); ++at) {
    prefetch_ahead(sorted, at);
    const RowKey key(*sorted[at].id);
    const Row* row = sorted[at].row;
    value.clear();
    if (row != nullptr && row->expires_at > now) pack_row(out, *row);
    status = value.empty() ? file.Delete(key.slice()) : file.Put(key.slice(), value.view());
  }
  for (const Sortable& each : sorted) {
    if (!each.changes_mark || !status.ok()) continue;
    const RowKey key(*each.id, kMarkKeyPrefix);
    value.clear();
    if (each.row != nullptr && each.row->unfinished) out.time(each.row->expires_at);
    if (each.row != nullptr && each.row->due_at) out.time(*each.row->due_at);
    status = value.empty() ? file.Delete(key.slice()) : file.Put(key.slice(), value.view());
  }
  return status.ok() ? file.Finish() : status;
}

}  // namespace

Archive::Archive(const Directory& directory, const EmbeddedOptions& options)
    : options_(options), path_(directory.path() / "rows") {
  rocksdb::Options settings = database_options(options.clock);
  settings.create_if_missing = directory.is_new();
  if (directory.is_new()) ::mkdir(path_.c_str(), 0700);
  rocksdb::DB* opened = nullptr;
  rocksdb::Status status = rocksdb::DB::Open(settings, path_, &opened);
  if (status.IsCorruption() && trim_torn_manifest(path_)) status = rocksdb::DB::Open(settings, path_, &opened);
  db_.reset(opened);

  std::string checkpoint;
  if (status.ok()) status = db_->Get({}, kCheckpointKey, &checkpoint);
  if (status.IsIOError() && !status.IsPathNotFound()) throw directory.failure(status.ToString());
  if (!db_ || !(status.ok() || status.IsNotFound())) throw directory.damage(status.ToString());
  checkpoint_ = Unpacker(checkpoint).number();
  reclaimer_ = std::jthread([this](const std::stop_token& stop) { reclaim_until(stop); });
}

Archive::~Archive() = default;

Archive::Read Archive::read(const RowId& id, bool may_block) {
  rocksdb::ReadOptions how;
  if (!may_block) how.read_tier = rocksdb::kBlockCacheTier;
  rocksdb::PinnableSlice value;
  const rocksdb::Status status = db_->Get(how, db_->DefaultColumnFamily(), RowKey(id).slice(), &value);
  if (status.IsNotFound()) return {Read::Status::ok};
  if (status.ok()) {
    Unpacker in(value.ToStringView());
    if (SharedRow row = unpack_row(in); in.ok()) return {Read::Status::ok, std::move(row)};
  }
  if (!may_block) return {Read::Status::needs_disk};
  if (!reported_unreadable_.exchange(true)) {
    options_.report("a row cannot be read, and its key will be refused: " + status.ToString());
  }
  return {Read::Status::failed};
}

bool Archive::offer_all(PageIds& ids) {
  const bool only_unfinished = ids.selection().only_unfinished;
  const char prefix = only_unfinished ? kMarkKeyPrefix : kRowKeyPrefix;
  rocksdb::ReadOptions how;
  how.fill_cache = false;
  const std::unique_ptr<rocksdb::Iterator> at(db_->NewIterator(how));
  for (at->Seek(prefix + std::string(ids.start())); at->Valid() && at->key()[0] == prefix; at->Next()) {
    if (!ids.offer(id_in(at->key()), only_unfinished)) break;
  }
  return at->status().ok();
}

bool Archive::for_each_due(const std::function<void(const RowId&, Time)>& visit) {
  const std::unique_ptr<rocksdb::Iterator> at(db_->NewIterator({}));
  for (at->Seek(std::string(1, kMarkKeyPrefix)); at->Valid() && at->key()[0] == kMarkKeyPrefix; at->Next()) {
    Unpacker mark(at->value().ToStringView());
    mark.time();
    if (!mark.rest().empty()) visit(id_in(at->key()), mark.time());
  }
  return at->status().ok();
}

uint64_t Archive::bytes_on_disk() const {
  uint64_t bytes = 0;
  db_->GetIntProperty(rocksdb::DB::Properties::kLiveSstFilesSize, &bytes);
  return bytes;
}

std::string Archive::add(const Table& rows, uint64_t checkpoint) {
  const std::filesystem::path incoming = path_ / "incoming";
  // After a kill this name may still be a link to a file that RocksDB has taken.
  ::unlink(incoming.c_str());
  const rocksdb::Options options = db_->GetOptions();
  rocksdb::SstFileWriter file(rocksdb::EnvOptions(options), options, nullptr, /*invalidate_page_cache=*/false);
  rocksdb::Status status = file.Open(incoming);
  if (status.ok()) status = write_file(file, rows, checkpoint, options_.clock());
  if (status.ok()) {
    rocksdb::IngestExternalFileOptions how;
    how.move_files = true;
    how.write_global_seqno = false;
    status = db_->IngestExternalFile({incoming}, how);
  }
  if (status.ok()) return "";
  ::unlink(incoming.c_str());
  db_->Resume();  // A full disk stops RocksDB's own work until it is told to go on.
  return status.ToString();
}

void Archive::reclaim_until(const std::stop_token& stop) {
  std::atomic<bool> cancelled = false;
  const std::stop_callback on_stop(stop, [&] { cancelled = true; });
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleeper;
  Duration pause = options_.tidy_after;
  while (!sleeper.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); })) {
    rocksdb::TablePropertiesCollection files;
    rocksdb::Status status = db_->GetPropertiesOfAllTables(&files);
    if (status.ok() && mostly_expired(files, options_.clock())) {
      rocksdb::CompactRangeOptions how;
      how.exclusive_manual_compaction = false;
      how.canceled = &cancelled;
      status = db_->CompactRange(how, nullptr, nullptr);
    }
    if (!status.ok() && !stop.stop_requested()) options_.report("expired rows cannot be removed: " + status.ToString());
    pause = status.ok() ? options_.tidy_after : kPauseAfterFailedReclaim;
  }
}

}  // namespace semel::store::embedded
