#include "image.hpp"

#include <algorithm>
#include <array>

namespace semel::power_loss {
namespace {

constexpr size_t kSectorBytes = 512;

Contents torn(const std::string& synced, const std::string& cached, std::mt19937& random) {
  const auto [shortest, longest] = std::minmax({synced.size(), cached.size()});
  const std::array sizes{synced.size(), cached.size(), shortest + (random() % (longest - shortest + 1))};
  std::string kept = synced;
  kept.resize(sizes[random() % sizes.size()]);
  std::bernoulli_distribution arrives(std::array{0.0, 0.5, 0.9, 1.0}[random() % 4]);
  for (size_t at = 0; at < std::min(kept.size(), cached.size()); at += kSectorBytes) {
    if (arrives(random)) cached.copy(&kept[at], std::min(kSectorBytes, kept.size() - at), at);
  }
  return std::make_shared<std::string>(std::move(kept));
}

}  // namespace

Image lose_all_unsynced(Image image) {
  for (auto& [id, node] : image) {
    node.cached = node.synced;
    if (node.is_directory()) node.listings.resize(1);
  }
  return image;
}

Image lose_some_unsynced(Image image, std::mt19937& random) {
  for (auto& [id, node] : image) {
    if (node.cached != node.synced) node.cached = node.synced = torn(*node.synced, *node.cached, random);
    if (node.is_directory()) node.listings = {node.listings[random() % node.listings.size()]};
  }
  return image;
}

}  // namespace semel::power_loss
