#pragma once

#include <array>
#include <system_error>

#include "base/buffer.hpp"
#include "store/embedded/directory.hpp"
#include "store/embedded/row_format.hpp"

namespace semel::store::embedded {

/// The write-ahead log: numbered batches in two files that take turns. It stands in for RocksDB's own, for two reasons.
/// Writing over space that is already allocated needs no file-system commit, which halves the time of a sync. And a
/// lost batch always shows, as a gap in the numbers.
class Journal {
 public:
  /// What the journal holds beyond the checkpoint.
  struct Recovered {
    /// From the file that was retired, if its checkpoint was cut short.
    Table older;
    uint64_t older_through = 0;
    Table newer;
    uint64_t through = 0;
  };

  /// Up to this size on disk, shrinking is not worth it.
  static constexpr size_t kSmallBytes = 3 * kMiB;

  explicit Journal(const Directory& directory);

  /// Call once, first. Throws unless every acknowledged batch after `checkpoint` is whole.
  Recovered recover(uint64_t checkpoint);

  /// Makes a buffer ready for a batch's changes to be appended.
  static void begin_batch(Buffer& batch);

  /// Makes sure that `bytes` fit, and tries to keep room to spare in both files, for the results of running requests
  /// on a disk that has filled up. An error leaves the journal usable.
  std::error_code reserve(size_t bytes);
  [[nodiscard]] bool fits(size_t bytes) const { return used_ + bytes <= current().size; }

  /// Writes and syncs a batch that fits. After an error nothing is known of the file.
  std::error_code commit(uint64_t number, Buffer& batch);

  /// Goes on in the other file, whose batches must all be behind a checkpoint.
  void switch_file();

  /// Gives back most of both files' disk. All batches must be behind a checkpoint.
  void shrink();

  [[nodiscard]] size_t used() const { return used_; }
  [[nodiscard]] size_t bytes_on_disk() const { return files_[0].size + files_[1].size; }

 private:
  struct File {
    FileDescriptor descriptor;
    size_t size = 0;

    std::error_code grow_to(size_t wanted);
  };

  [[nodiscard]] const File& current() const { return files_[current_]; }
  [[nodiscard]] uint64_t last_acknowledged() const;

  const Directory& directory_;
  std::array<File, 2> files_;
  /// Holds the number of the last batch. It is never synced, and only has to be no higher than the truth.
  FileDescriptor acknowledged_;
  size_t current_ = 0;
  size_t used_ = 0;
};

}  // namespace semel::store::embedded
