#pragma once

#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "base/pinned.hpp"

namespace semel::fuzz {

/// A new directory, for as long as this lives.
class Scratch : Pinned {
 public:
  Scratch() {
    std::string pattern = std::filesystem::temp_directory_path() / "semel-fuzz-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw std::system_error(errno, std::generic_category(), pattern);
    path_ = pattern;
  }
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace semel::fuzz
