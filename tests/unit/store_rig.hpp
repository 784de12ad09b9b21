#pragma once

#include <atomic>
#include <cstdlib>
#include <filesystem>

#include <gtest/gtest.h>

#include "net/loop.hpp"
#include "store/embedded/embedded_store.hpp"

namespace semel::store {

inline RowId id_of(int number) {
  core::Sha256 hash;
  hash.append(std::to_string(number));
  return hash.finish();
}

/// A store on a clock of the test's own, with calls that block.
class StoreRig : public testing::Test {
 protected:
  using Status = Reply::Status;

  ~StoreRig() override {
    close();
    std::filesystem::remove_all(directory);
  }

  static std::filesystem::path make_directory() {
    std::string pattern = testing::TempDir() + "semel-XXXXXX";
    return mkdtemp(pattern.data());
  }

  WallClock clock() {
    return [this] { return now.load(); };
  }
  void advance(Duration by) { now = now.load() + by; }

  EmbeddedOptions embedded(size_t journal_bytes = 32 * kMiB) {
    return {.directory = directory, .clock = clock(), .journal_bytes = journal_bytes};
  }

  void use(std::unique_ptr<Backend> opened) {
    backend = std::move(opened);
    store = backend->connect();
  }

  void close() {
    store.reset();
    backend.reset();
  }

  Reply swap(int id, std::optional<Revision> expected, std::optional<Write> next) {
    return loop.run(store->swap(id_of(id), expected, std::move(next), net::kNever));
  }
  Status create(int id, std::string value, Duration lifetime = 1h) {
    return swap(id, std::nullopt, Write{1, lifetime, std::move(value)}).status;
  }
  Reply get(int id) { return loop.run(store->get(id_of(id), net::kNever)); }

  std::string value_of(int id) {
    const Reply reply = get(id);
    if (reply.status != Status::found) return "unreadable";
    return reply.row ? reply.row->value : "none";
  }

  std::atomic<Time> now = Time(500'000h);
  std::filesystem::path directory = make_directory();
  net::Loop loop;
  std::unique_ptr<Backend> backend;
  std::unique_ptr<Store> store;
};

}  // namespace semel::store
