#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>

namespace semel::jobs::kafka {

/// Messages are acknowledged in any order, but a committed offset stands for all before it. This tells how far each
/// partition may be committed: up to its first message that is still open.
class Offsets {
 public:
  struct Position {
    int32_t partition;
    int64_t offset;

    bool operator==(const Position&) const = default;
  };

  /// Returns a tag that is never used again.
  uint64_t open(Position message) {
    Partition& partition = partitions_[message.partition];
    partition.open.insert(message.offset);
    partition.next = message.offset + 1;
    by_tag_[++last_tag_] = message;
    return last_tag_;
  }

  /// Where its partition should go on after a restart. Nothing for a tag that has been forgotten.
  std::optional<Position> acknowledge(uint64_t tag) {
    const auto entry = by_tag_.extract(tag);
    if (entry.empty()) return std::nullopt;
    const Position message = entry.mapped();
    Partition& partition = partitions_[message.partition];
    partition.open.erase(partition.open.find(message.offset));
    return Position{message.partition, partition.open.empty() ? partition.next : *partition.open.begin()};
  }

  [[nodiscard]] size_t open_count() const { return by_tag_.size(); }

  /// For when the partitions go to others.
  void forget() {
    partitions_.clear();
    by_tag_.clear();
  }

 private:
  struct Partition {
    /// An offset comes twice if the log was cut back.
    std::multiset<int64_t> open;
    int64_t next = 0;
  };

  std::map<int32_t, Partition> partitions_;
  std::map<uint64_t, Position> by_tag_;
  uint64_t last_tag_ = 0;
};

}  // namespace semel::jobs::kafka
