#include "store/embedded/directory.hpp"

#include <cerrno>
#include <fstream>
#include <random>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/units.hpp"

namespace semel::store::embedded {
namespace {

namespace fs = std::filesystem;

constexpr int kFormat = 1;
constexpr std::string_view kFormatName = "semel-store";
constexpr const char* kFormatFile = "FORMAT";
constexpr const char* kUnfinishedFormatFile = "FORMAT.new";
constexpr size_t kMostSpaceReserved = 256 * kMiB;

bool create_with_parents(const fs::path& path) {
  if (std::error_code ignored; fs::exists(path, ignored)) return true;
  return create_with_parents(path.parent_path()) && (::mkdir(path.c_str(), 0700) == 0 || errno == EEXIST);
}

/// A new directory is durable only when its parent has been synced, and one that is there already may be just as new:
/// from a start that was killed, or from the script that starts Semel.
bool sync_parents(fs::path path) {
  while (path.has_relative_path()) {
    path = path.parent_path();
    const FileDescriptor parent(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    const bool synced = parent && ::fsync(parent.get()) == 0;
    // Far up the path some are other users', or on a file system that cannot be written.
    if (!synced && errno != EACCES && errno != EINVAL && errno != EROFS) return false;
  }
  return true;
}

}  // namespace

Directory::Directory(const fs::path& path) : path_(fs::absolute(path)) {
  require(create_with_parents(path_));
  lock_ = FileDescriptor(::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  require(static_cast<bool>(lock_));
  if (::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0) {
    require(errno == EWOULDBLOCK);
    throw failure("it is in use: another process holds its lock. Stop that one, as a directory serves one gateway");
  }
  is_new_ = !fs::exists(path_ / kFormatFile);
  if (is_new_) {
    require(sync_parents(path_));
    std::random_device random;
    marker_ = std::uniform_int_distribution<uint64_t>(1)(random);
  } else {
    read_format();
    // The start that wrote FORMAT may have been killed before its name was durable.
    require(::fsync(lock_.get()) == 0);
  }
}

void Directory::read_format() {
  std::ifstream file(path_ / kFormatFile);
  require(file.is_open());
  std::string name;
  int format = 0;
  file >> name >> format;
  if (name == kFormatName && format > kFormat) {
    throw failure(fmt::format("a newer Semel wrote it in format {}, and this one reads format {}. Upgrade Semel",
                              format, kFormat));
  }
  if (name != kFormatName || format != kFormat || !(file >> marker_)) throw damage("its FORMAT file cannot be read");
}

void Directory::mark_created() {
  if (!is_new_) return;
  const std::string text = fmt::format("{} {}\n{:020}\n", kFormatName, kFormat, marker_);
  const FileDescriptor file = open(kUnfinishedFormatFile);
  require(::write(file.get(), text.data(), text.size()) == std::ssize(text) && ::fsync(file.get()) == 0);
  require(::fsync(lock_.get()) == 0);
  require(::renameat(lock_.get(), kUnfinishedFormatFile, lock_.get(), kFormatFile) == 0 && ::fsync(lock_.get()) == 0);
  is_new_ = false;
}

FileDescriptor Directory::open(const char* name) const {
  FileDescriptor file(::openat(lock_.get(), name, O_RDWR | O_CLOEXEC | (is_new_ ? O_CREAT : 0), 0600));
  if (!file && errno == ENOENT) throw damage(fmt::format("{} is missing", name));
  require(static_cast<bool>(file));
  return file;
}

bool Directory::low_on_space() const {
  struct statvfs disk{};
  if (::fstatvfs(lock_.get(), &disk) != 0) return false;
  return disk.f_bavail * disk.f_frsize < std::min<uint64_t>(kMostSpaceReserved, disk.f_blocks * disk.f_frsize / 8);
}

std::runtime_error Directory::damage(std::string_view what) const {
  return failure(fmt::format(
      "it is damaged: {}. Starting anyway could run a payment twice. Repair it from a copy, or move the directory "
      "away to start empty once no client can still retry its keys",
      what));
}

std::runtime_error Directory::failure(std::string_view cause) const {
  return std::runtime_error(fmt::format("cannot open the store {}: {}", path_.string(), cause));
}

void Directory::require(bool succeeded) const {
  if (!succeeded) throw failure(std::generic_category().message(errno));
}

}  // namespace semel::store::embedded
