#include "core/pattern_index.hpp"

#include <algorithm>

namespace semel::core {

void PatternIndex::add(const Segments& pattern) {
  const auto rest = std::ranges::find(pattern, "**");
  size_t at = 0;
  for (const std::string& segment : std::span(pattern.begin(), rest)) {
    at = nodes_[at].next.try_emplace(segment, nodes_.size()).first->second;
    if (at == nodes_.size()) nodes_.emplace_back();
  }
  size_t& first = rest == pattern.end() ? nodes_[at].ends_here : nodes_[at].takes_the_rest;
  first = std::min(first, size_++);
}

size_t PatternIndex::first_match(const Segments& path) const { return std::min(search(nodes_.front(), path), size_); }

/// It goes no deeper than the longest pattern.
size_t PatternIndex::search(const Node& node, std::span<const std::string> rest) const {
  if (rest.empty()) return std::min(node.takes_the_rest, node.ends_here);
  size_t first = node.takes_the_rest;
  const auto named = node.next.find(rest.front());
  const auto any = node.next.find(std::string_view("*"));
  if (named != node.next.end()) first = std::min(first, search(nodes_[named->second], rest.subspan(1)));
  if (any != node.next.end() && any != named) first = std::min(first, search(nodes_[any->second], rest.subspan(1)));
  return first;
}

}  // namespace semel::core
