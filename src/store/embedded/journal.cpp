#include "store/embedded/journal.hpp"

#include <cerrno>

#include <boost/endian/arithmetic.hpp>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <xxhash.h>

namespace semel::store::embedded {
namespace {

using Number = boost::endian::little_uint64_t;

// Each batch starts a block, so a torn write cannot touch an earlier batch, and batches can be found behind damage.
constexpr size_t kBlockBytes = 4 * kKiB;
constexpr size_t kSpareBytes = 256 * kKiB;
constexpr size_t kGrowthBytes = 1 * kMiB;
constexpr std::array kFileNames{"journal-0.log", "journal-1.log"};

struct BatchHeader {
  /// The directory's, so that no stored body can pose as a batch.
  Number marker;
  /// Of all that follows it.
  Number checksum;
  Number number;
  /// With this header.
  Number size;
};

constexpr size_t whole_blocks(size_t bytes) { return (bytes + kBlockBytes - 1) / kBlockBytes * kBlockBytes; }

uint64_t checksum(std::string_view batch) {
  batch.remove_prefix(2 * sizeof(Number));
  return XXH3_64bits(batch.data(), batch.size());
}

std::error_code last_error() { return {errno, std::generic_category()}; }

/// Advances `offset` past what was written.
std::error_code write_at(const FileDescriptor& file, std::string_view bytes, size_t& offset) {
  while (!bytes.empty()) {
    const ssize_t written = ::pwrite(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written < 0) return last_error();
    bytes.remove_prefix(static_cast<size_t>(written));
    offset += static_cast<size_t>(written);
  }
  return {};
}

/// Reads all of `count` bytes into `buffer`, in place of what it held.
bool read_at(const FileDescriptor& file, size_t offset, size_t count, Buffer& buffer) {
  buffer.clear();
  while (buffer.size() < count) {
    const std::span<char> room = buffer.room(count - buffer.size());
    const ssize_t got = ::pread(file.get(), room.data(), room.size(), static_cast<off_t>(offset + buffer.size()));
    if (got <= 0) return false;
    buffer.commit(static_cast<size_t>(got));
  }
  return true;
}

/// The whole batches in one file that come after the checkpoint.
struct Scan {
  Table rows;
  uint64_t first = 0;
  uint64_t last = 0;
  size_t end = 0;
};

Scan scan(const Directory& directory, const FileDescriptor& file, size_t file_size, uint64_t checkpoint) {
  Scan found;
  Buffer bytes;
  for (size_t at = 0; at + sizeof(BatchHeader) <= file_size; at += kBlockBytes) {
    BatchHeader header{};
    directory.require(read_at(file, at, sizeof header, bytes));
    std::memcpy(&header, bytes.view().data(), sizeof header);
    if (header.marker != directory.marker() || header.number <= checkpoint) continue;
    if (header.size < sizeof header || header.size > file_size - at) continue;
    directory.require(read_at(file, at, header.size, bytes));
    if (header.checksum != checksum(bytes.view())) continue;

    if (found.last != 0 && header.number != found.last + 1) {
      throw directory.damage(fmt::format("batch {} of its log is corrupt", found.last + 1));
    }
    unpack_changes(bytes.view().substr(sizeof header), found.rows);
    if (found.first == 0) found.first = header.number;
    found.last = header.number;
    found.end = at + whole_blocks(header.size);
    at = found.end - kBlockBytes;
  }
  return found;
}

}  // namespace

Journal::Journal(const Directory& directory) : directory_(directory), acknowledged_(directory.open("acknowledged")) {
  for (size_t index = 0; index < files_.size(); ++index) {
    File& file = files_[index];
    file.descriptor = directory.open(kFileNames[index]);
    struct stat status{};
    directory.require(::fstat(file.descriptor.get(), &status) == 0);
    file.size = static_cast<size_t>(status.st_size);
  }
}

Journal::Recovered Journal::recover(uint64_t checkpoint) {
  if (directory_.is_new() && (checkpoint > 0 || bytes_on_disk() > 0)) throw directory_.damage("FORMAT is missing");

  std::array<Scan, 2> scans;
  for (size_t index = 0; index < files_.size(); ++index) {
    // A killed process may have left a batch that was never synced, and that is now to count as durable.
    directory_.require(::fdatasync(files_[index].descriptor.get()) == 0);
    // And after a failed sync, the cache holds what the disk does not.
    ::posix_fadvise(files_[index].descriptor.get(), 0, 0, POSIX_FADV_DONTNEED);
    scans[index] = scan(directory_, files_[index].descriptor, files_[index].size, checkpoint);
  }
  current_ = scans[1].last > scans[0].last ? 1 : 0;
  Scan& older = scans[1 - current_];
  Scan& newer = scans[current_];
  used_ = newer.end;

  // A batch is begun only when the one before it is synced. So only the very last can be torn, and if it was
  // acknowledged, it was not torn either.
  uint64_t through = checkpoint;
  for (const Scan* each : {&older, &newer}) {
    if (each->first == through + 1) through = each->last;
  }
  if (through < std::max(newer.last, last_acknowledged())) {
    throw directory_.damage(fmt::format("batch {} of its log is corrupt or missing", through + 1));
  }
  return {std::move(older.rows), older.last, std::move(newer.rows), through};
}

uint64_t Journal::last_acknowledged() const {
  std::array<Number, 2> twice{};
  const bool whole = ::pread(acknowledged_.get(), twice.data(), sizeof twice, 0) == sizeof twice;
  return whole && twice[0] == ~twice[1].value() ? twice[0].value() : 0;
}

void Journal::begin_batch(Buffer& batch) {
  batch.clear();
  batch.commit(batch.room(sizeof(BatchHeader)).size());
}

std::error_code Journal::reserve(size_t bytes) {
  std::error_code error;
  if (!fits(bytes + kSpareBytes)) error = files_[current_].grow_to(used_ + bytes + kGrowthBytes);
  return error ? error : files_[1 - current_].grow_to(kSpareBytes);
}

std::error_code Journal::File::grow_to(size_t wanted) {
  static constexpr Bytes<64 * kKiB> kZeros{};
  while (size < wanted) {
    if (const std::error_code error = write_at(descriptor, as_text(kZeros), size)) return error;
  }
  return {};
}

std::error_code Journal::commit(uint64_t number, Buffer& batch) {
  BatchHeader header{directory_.marker(), 0, number, batch.size()};
  std::memcpy(batch.bytes().data(), &header, sizeof header);
  header.checksum = checksum(batch.view());
  std::memcpy(batch.bytes().data(), &header, sizeof header);

  if (const std::error_code error = write_at(current().descriptor, batch.view(), used_)) return error;
  used_ = whole_blocks(used_);
  if (::fdatasync(current().descriptor.get()) != 0) return last_error();

  const std::array<Number, 2> twice{number, ~number};
  size_t offset = 0;
  std::ignore = write_at(acknowledged_, {reinterpret_cast<const char*>(twice.data()), sizeof twice}, offset);
  return {};
}

void Journal::switch_file() {
  current_ = 1 - current_;
  used_ = 0;
}

void Journal::shrink() {
  for (File& file : files_) {
    if (file.size > kGrowthBytes && ::ftruncate(file.descriptor.get(), kGrowthBytes) == 0) file.size = kGrowthBytes;
  }
  used_ = 0;
}

}  // namespace semel::store::embedded
