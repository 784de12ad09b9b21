#include "store/memory/memory_store.hpp"

#include <mutex>
#include <set>

#include "store/due_index.hpp"

namespace semel::store {
namespace {

using enum Reply::Status;

constexpr size_t kBytesAroundEachRow = 256;
// More than a call can add, so expired rows never pile up; few enough that no call is slow.
constexpr int kMostDroppedPerCall = 64;

class MemoryBackend final : public Backend {
 public:
  explicit MemoryBackend(MemoryOptions options) : options_(std::move(options)) {}

  std::unique_ptr<Store> connect() override;

  Reply get(const RowId& id) {
    const Time now = options_.clock();
    const std::lock_guard lock(mutex_);
    return {found, find(id, now), now};
  }

  Reply swap(const RowId& id, std::optional<Revision> expected, std::optional<Write> next) {
    const Time now = options_.clock();
    const std::lock_guard lock(mutex_);
    for (int count = 0; count < kMostDroppedPerCall; ++count) {
      if (by_expiry_.empty() || by_expiry_.begin()->first > now) break;
      erase(by_expiry_.begin()->second);
    }

    if (SharedRow row = find(id, now); !has_revision(row, expected)) return {found, std::move(row), now};
    if (!expected && bytes_ >= options_.max_bytes) return {full, nullptr, now, "the memory store is full"};
    erase(id);
    if (SharedRow row = make_row(std::move(next), now)) {
      bytes_ += cost(*row);
      by_expiry_.emplace(row->expires_at, id);
      work_.replace(id, nullptr, row);
      rows_.emplace(id, std::move(row));
    }
    return {applied, nullptr, now};
  }

  Work find_work(size_t most) {
    const std::lock_guard lock(mutex_);
    return work_.find(most, options_.clock());
  }

  void offer_all(PageIds& ids) {
    const std::lock_guard lock(mutex_);
    for (const auto& [id, row] : rows_) ids.offer(id, row->unfinished);
  }

 private:
  static size_t cost(const Row& row) { return row.value.size() + kBytesAroundEachRow; }

  SharedRow find(const RowId& id, Time now) {
    const auto entry = rows_.find(id);
    return entry == rows_.end() ? nullptr : unless_expired(entry->second, now);
  }

  void erase(RowId id) {
    const auto entry = rows_.find(id);
    if (entry == rows_.end()) return;
    bytes_ -= cost(*entry->second);
    by_expiry_.erase({entry->second->expires_at, id});
    work_.replace(id, entry->second, nullptr);
    rows_.erase(entry);
  }

  MemoryOptions options_;
  std::mutex mutex_;
  RowMap<SharedRow> rows_;
  std::set<std::pair<Time, RowId>> by_expiry_;
  DueIndex work_;
  size_t bytes_ = 0;
};

class MemoryStore final : public Store {
 public:
  explicit MemoryStore(MemoryBackend& backend) : backend_(backend) {}

  net::Task<Reply> get(RowId id, net::Deadline /*deadline*/) override { co_return backend_.get(id); }

  Reply peek(const RowId& id) override { return backend_.get(id); }

  net::Task<Reply> swap(RowId id, std::optional<Revision> expected, std::optional<Write> next,
                        net::Deadline /*deadline*/) override {
    co_return backend_.swap(id, expected, std::move(next));
  }

  net::Task<Page> list(Selection selection, std::string cursor, net::Deadline deadline) override {
    std::optional<std::string> after = from_hex(cursor);
    if (!after) co_return Page{.failure = kBadCursor};
    PageIds ids(selection, std::move(*after));
    backend_.offer_all(ids);
    co_return co_await ids.fetch(*this, deadline);
  }

  net::Task<Work> find_work(size_t most, net::Deadline /*deadline*/) override { co_return backend_.find_work(most); }

 private:
  MemoryBackend& backend_;
};

std::unique_ptr<Store> MemoryBackend::connect() { return std::make_unique<MemoryStore>(*this); }

}  // namespace

std::unique_ptr<Backend> open_memory(MemoryOptions options) {
  return std::make_unique<MemoryBackend>(std::move(options));
}

}  // namespace semel::store
