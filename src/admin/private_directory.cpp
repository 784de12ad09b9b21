#include "admin/private_directory.hpp"

#include <sys/stat.h>
#include <unistd.h>

namespace semel::admin {
namespace {

namespace fs = std::filesystem;

/// In a sticky directory, such as /tmp, others can add names but cannot take ours away.
bool keeps_its_entries(const fs::path& directory) {
  struct stat status{};
  return lstat(directory.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         (status.st_uid == geteuid() || status.st_uid == 0) &&
         ((status.st_mode & (S_IWGRP | S_IWOTH)) == 0 || (status.st_mode & S_ISVTX) != 0);
}

std::optional<fs::path> real_path_if_safe(const fs::path& directory) {
  std::error_code error;
  fs::path real = fs::canonical(directory, error);
  if (error) return std::nullopt;
  for (fs::path walked; const fs::path& part : real) {
    walked /= part;
    if (!keeps_its_entries(walked)) return std::nullopt;
  }
  return real;
}

}  // namespace

std::optional<fs::path> private_directory(const fs::path& base, const fs::path& inner, bool create) {
  if (!base.is_absolute()) return std::nullopt;
  fs::path directory = base;
  for (const fs::path& part : inner) {
    const std::optional<fs::path> parent = real_path_if_safe(directory);
    if (!parent) return std::nullopt;
    directory = *parent / part;
    if (create) mkdir(directory.c_str(), S_IRWXU);
  }
  struct stat status{};
  const bool own = lstat(directory.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
  return own && (status.st_mode & (S_IRWXG | S_IRWXO)) == 0 ? std::optional(directory) : std::nullopt;
}

}  // namespace semel::admin
