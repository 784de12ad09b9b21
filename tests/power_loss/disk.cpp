#include "disk.hpp"

#include <fstream>
#include <mutex>

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

namespace semel::power_loss {
namespace {

namespace fs = std::filesystem;

std::recursive_mutex one_at_a_time;
Disk* present = nullptr;
/// The disk's own calls go straight through.
thread_local bool inside = false;

struct Turn {
  std::lock_guard<std::recursive_mutex> lock{one_at_a_time};
  bool was_inside = std::exchange(inside, true);

  ~Turn() { inside = was_inside; }
};

struct stat status_of(int fd) {
  struct stat status{};
  ::fstat(fd, &status);
  return status;
}

}  // namespace

Disk::Disk(const Image& image, Watcher watcher) : watcher_(std::move(watcher)), nodes_(image) {
  const Turn turn;
  // No real sync is made, so memory serves as well as a disk, and is quicker.
  std::string pattern = (::access("/dev/shm", W_OK) == 0 ? "/dev/shm/" : testing::TempDir()) + "semel-XXXXXX";
  root_ = ::mkdtemp(pattern.data());
  std::map<NodeId, std::string> placed;
  put(image, kRoot, root_, placed);
  if (watcher_) present = this;
}

Disk::~Disk() {
  const Turn turn;
  present = nullptr;
  fs::remove_all(root_);
}

void Disk::put(const Image& image, NodeId id, const fs::path& path, std::map<NodeId, std::string>& placed) {
  const Node& node = image.at(id);
  if (const auto [first, is_new] = placed.emplace(id, path); !is_new) {
    fs::create_hard_link(first->second, path);
    return;
  }
  if (node.is_directory()) {
    fs::create_directory(path);
    for (const auto& [name, child] : node.listings.back()) put(image, child, path / name, placed);
  } else {
    std::ofstream(path, std::ios::binary) << *node.cached;
  }
  adopt(path, id);
}

/// With no `id` it is a new node, of which nothing is durable.
NodeId Disk::adopt(const fs::path& path, std::optional<NodeId> id) {
  const NodeId adopted = id.value_or(nodes_.rbegin()->first + 1);
  const bool is_directory = fs::is_directory(path);
  FileDescriptor file(::open(path.c_str(), is_directory ? O_RDONLY : O_RDWR));
  if (!id) nodes_[adopted].listings.resize(is_directory ? 1 : 0);
  by_inode_[status_of(file.get()).st_ino] = adopted;
  real_[adopted] = {std::move(file), path.lexically_relative(root_)};
  return adopted;
}

void Disk::look_at(NodeId directory, const fs::path& path) {
  Listing listing;
  for (const fs::path& entry : fs::directory_iterator(path)) {
    struct stat status{};
    ::stat(entry.c_str(), &status);
    const auto known = by_inode_.find(status.st_ino);
    const NodeId id = known != by_inode_.end() ? known->second : adopt(entry);
    listing[entry.filename()] = id;
    if (S_ISDIR(status.st_mode)) look_at(id, entry);
  }
  std::vector<Listing>& listings = nodes_[directory].listings;
  if (listing != listings.back()) listings.push_back(std::move(listing));
}

void Disk::read_back(NodeId id) {
  Node& node = nodes_[id];
  if (node.is_directory() || !real_.contains(id)) return;
  const int fd = real_[id].file.get();
  std::string bytes(static_cast<size_t>(status_of(fd).st_size), '\0');
  bytes.resize(static_cast<size_t>(::pread(fd, bytes.data(), bytes.size(), 0)));
  if (bytes != *node.cached) node.cached = std::make_shared<std::string>(std::move(bytes));
}

Image Disk::image() {
  const Turn turn;
  look_at(kRoot, root_);
  Image image;
  add_to(image, kRoot);
  return image;
}

void Disk::add_to(Image& image, NodeId id) {
  if (image.contains(id)) return;
  read_back(id);
  image[id] = nodes_[id];
  for (const Listing& listing : nodes_[id].listings) {
    for (const auto& [name, child] : listing) add_to(image, child);
  }
}

/// A file's sync does nothing for its names, and a directory's does nothing for its files.
void Disk::sync(NodeId id, size_t from, size_t to) {
  read_back(id);
  Node& node = nodes_[id];
  if (node.is_directory()) {
    node.listings.erase(node.listings.begin(), node.listings.end() - 1);
  } else if (to == SIZE_MAX) {
    node.synced = node.cached;
  } else {
    std::string bytes = *node.synced;
    bytes.resize(std::max(bytes.size(), to));
    node.cached->copy(&bytes[from], to - from, from);
    node.synced = std::make_shared<std::string>(std::move(bytes));
  }
}

void Disk::drop_unsynced(NodeId id) {
  if (nodes_[id].is_directory()) return;
  const int fd = real_[id].file.get();
  std::string bytes = *nodes_[id].synced;
  bytes.resize(static_cast<size_t>(status_of(fd).st_size));
  EXPECT_EQ(::pwrite(fd, bytes.data(), bytes.size(), 0), std::ssize(bytes));
}

ssize_t Disk::pass(Call call, const std::function<ssize_t()>& make) {
  // Pipes and the like may block, and must not hold up the files.
  const mode_t mode = call.fd < 0 ? S_IFREG : status_of(call.fd).st_mode;
  if (inside || (!S_ISREG(mode) && !S_ISDIR(mode))) return make();
  const Turn turn;
  return present != nullptr ? present->handle(call, make) : make();
}

ssize_t Disk::handle(Call call, const std::function<ssize_t()>& make) {
  look_at(kRoot, root_);
  if (call.kind == Call::Kind::other) {
    watcher_(call, "");
    return make();
  }
  const struct stat status = status_of(call.fd);
  if (!by_inode_.contains(status.st_ino) || status.st_dev != status_of(real_[kRoot].file.get()).st_dev) return make();
  const NodeId id = by_inode_[status.st_ino];

  const bool writes = call.kind == Call::Kind::write;
  call.durable = call.durable || !writes || (::fcntl(call.fd, F_GETFL) & O_DSYNC) != 0;
  const ssize_t result = writes ? make() : 0;
  if (result < 0) return result;
  const Sync fate = watcher_(call, real_[id].name);
  if (!call.durable || fate == Sync::is_ignored) return result;
  if (fate == Sync::fails) {
    drop_unsynced(id);
    errno = EIO;
    return -1;
  }
  if (!writes) {
    sync(id, 0, SIZE_MAX);
    return 0;
  }
  // A durable write answers only for its own bytes.
  const off_t end = call.offset < 0 ? ::lseek(call.fd, 0, SEEK_CUR) : call.offset + result;
  sync(id, static_cast<size_t>(end - result), static_cast<size_t>(end));
  return result;
}

}  // namespace semel::power_loss
