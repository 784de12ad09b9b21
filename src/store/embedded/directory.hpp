#pragma once

#include <filesystem>
#include <stdexcept>

#include "base/file_descriptor.hpp"

namespace semel::store::embedded {

/// A store's directory, held by this process alone.
class Directory {
 public:
  explicit Directory(const std::filesystem::path& path);

  /// Whether the store has yet to be made. Only then may a missing file be created.
  [[nodiscard]] bool is_new() const { return is_new_; }

  /// Call once all files exist, and before anything is stored.
  void mark_created();

  /// A random number of this store's own, which no client can know.
  [[nodiscard]] uint64_t marker() const { return marker_; }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] FileDescriptor open(const char* name) const;

  /// Whether the disk is so full that what is left must be kept for results and for compaction.
  [[nodiscard]] bool low_on_space() const;

  [[nodiscard]] std::runtime_error damage(std::string_view what) const;
  [[nodiscard]] std::runtime_error failure(std::string_view cause) const;
  /// Throws with the text of `errno` unless `succeeded`.
  void require(bool succeeded) const;

 private:
  void read_format();

  std::filesystem::path path_;
  FileDescriptor lock_;
  bool is_new_ = false;
  uint64_t marker_ = 0;
};

}  // namespace semel::store::embedded
