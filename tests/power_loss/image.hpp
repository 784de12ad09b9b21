// What a tree of files is at one moment: what the disk has for sure, and what only the kernel's cache has.
#pragma once

#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

namespace semel::power_loss {

using NodeId = size_t;
using Contents = std::shared_ptr<const std::string>;
using Listing = std::map<std::string, NodeId>;

/// A file or a directory, apart from its names.
struct Node {
  Contents synced = std::make_shared<std::string>();
  Contents cached = synced;
  /// A directory as of its last sync, and after each change since. A file has none.
  std::vector<Listing> listings{};

  [[nodiscard]] bool is_directory() const { return !listings.empty(); }
};

inline constexpr NodeId kRoot = 0;

/// A killed process leaves the image as it is.
using Image = std::map<NodeId, Node>;

inline Image empty_image() { return {{kRoot, Node{.listings = {{}}}}}; }

/// Keeps what was synced, and nothing else.
Image lose_all_unsynced(Image image);

/// Keeps any of a file's unsynced sectors, and any length from the old to the new, with zeros where data is lost. Each
/// directory keeps its changes up to any one of them, as a file system with a journal does.
Image lose_some_unsynced(Image image, std::mt19937& random);

}  // namespace semel::power_loss
