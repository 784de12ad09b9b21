#pragma once

#include <cstdint>
#include <map>
#include <span>

#include "core/path.hpp"

namespace semel::core {

/// Finds the first of many patterns that `matches` a path, without trying each.
class PatternIndex {
 public:
  void add(const Segments& pattern);

  /// Its place in the order of adding; or the number of patterns, if none matches.
  [[nodiscard]] size_t first_match(const Segments& path) const;

 private:
  static constexpr size_t kNone = SIZE_MAX;

  /// The patterns that begin with the same segments.
  struct Node {
    std::map<std::string, size_t, std::less<>> next;
    size_t ends_here = kNone;
    size_t takes_the_rest = kNone;
  };

  [[nodiscard]] size_t search(const Node& node, std::span<const std::string> rest) const;

  std::vector<Node> nodes_ = std::vector<Node>(1);
  size_t size_ = 0;
};

}  // namespace semel::core
