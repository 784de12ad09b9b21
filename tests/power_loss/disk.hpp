#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include <sys/types.h>

#include "base/file_descriptor.hpp"
#include "base/pinned.hpp"
#include "image.hpp"

namespace semel::power_loss {

/// A call of libc's that changes a file or a directory, or makes it durable.
struct Call {
  enum class Kind : uint8_t { write, sync, other };

  Kind kind;
  int fd = -1;
  /// Of a write, or -1 for the descriptor's own position.
  off_t offset = -1;
  /// It is a sync, or a write that needs none.
  bool durable = false;
};

/// A real temporary directory, with a record of what in it has been synced. The process's calls pass through here one
/// at a time, from Semel and RocksDB alike. Files are read back to see what changed, so only the syncs have to be
/// known. There is one disk at a time.
class Disk : Pinned {
 public:
  /// What is to become of a sync. One that fails drops the data, so that a second one would succeed, as in Linux.
  enum class Sync : uint8_t { works, is_ignored, fails };

  /// Is told of each call before it can have made anything durable, with the file's name for a write or a sync.
  using Watcher = std::function<Sync(const Call& call, const std::string& name)>;

  /// With no watcher it keeps no record, which is quicker.
  Disk(const Image& image, Watcher watcher);
  ~Disk();

  [[nodiscard]] const std::filesystem::path& root() const { return root_; }

  /// Any thread may ask, and so may the watcher.
  Image image();

  static ssize_t pass(Call call, const std::function<ssize_t()>& make);

 private:
  struct Real {
    /// Keeps the inode's number from being used again, and a deleted file readable.
    FileDescriptor file;
    std::string name;
  };

  void put(const Image& image, NodeId id, const std::filesystem::path& path, std::map<NodeId, std::string>& placed);
  NodeId adopt(const std::filesystem::path& path, std::optional<NodeId> id = std::nullopt);
  void look_at(NodeId directory, const std::filesystem::path& path);
  void read_back(NodeId id);
  void add_to(Image& image, NodeId id);
  void sync(NodeId id, size_t from, size_t to);
  void drop_unsynced(NodeId id);
  ssize_t handle(Call call, const std::function<ssize_t()>& make);

  Watcher watcher_;
  std::filesystem::path root_;
  Image nodes_;
  std::map<NodeId, Real> real_;
  std::map<ino_t, NodeId> by_inode_;
};

}  // namespace semel::power_loss
