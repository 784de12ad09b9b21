#include "life.hpp"

#include <set>

#include <fmt/core.h>

#include "store/embedded/embedded_store.hpp"
#include "store/embedded/secret.hpp"

namespace semel::power_loss {
namespace {

using Status = store::Reply::Status;
using Rows = Promises::Rows;

/// So few that keys are used again, and a row that came back from the dead would be seen.
constexpr int kKeys = 40;
/// Every few batches fill a journal file.
constexpr size_t kJournalBytes = 12 * kKiB;

store::RowId id_of(int key) { return core::operation_id({"", std::to_string(key), "", "", ""}); }

bool same_row(const Rows& a, const Rows& b, int key) {
  if (!a.contains(key) || !b.contains(key)) return a.contains(key) == b.contains(key);
  const auto parts = [](const store::Write& row) { return std::tie(row.revision, row.value, row.unfinished); };
  return parts(a.at(key)) == parts(b.at(key));
}

std::optional<store::Write> next_write(bool has_row, std::mt19937& random) {
  if (has_row && random() % 4 == 0) return std::nullopt;
  store::Write write{.revision = random(), .lifetime = kForever, .value = "", .unfinished = random() % 2 == 0};
  // Some fit into a sector, and some span blocks.
  write.value.resize(random() % (random() % 4 == 0 ? 6000 : 300), static_cast<char>('a' + (random() % 26)));
  if (write.unfinished) write.due_in = 0s;
  return write;
}

}  // namespace

Life::Life(const Moment& start, Watcher watcher, Duration tidy_after)
    : story_(start.story),
      tidy_after_(tidy_after),
      promises_(start.promises),
      disk_(start.image, watcher ? Disk::Watcher(std::bind_front(std::move(watcher), std::ref(*this))) : nullptr) {}

std::string Life::recover() {
  try {
    backend_ =
        store::open_embedded({.directory = directory(), .journal_bytes = kJournalBytes, .tidy_after = tidy_after_});
  } catch (const std::runtime_error& refusal) {
    return refusal.what();
  }
  store_ = backend_->connect();

  Promises found{.acknowledged = {}, .hoped_for = {}, .secret = promises_->secret};
  Rows& rows = found.acknowledged;
  if (std::string wrong = read_rows(rows); !wrong.empty()) return wrong;
  for (int key = 0; key < kKeys; ++key) {
    if (!same_row(rows, promises_->acknowledged, key) && !same_row(rows, promises_->hoped_for, key)) {
      return fmt::format("key {} has lost a write that was acknowledged", key);
    }
  }
  // What has been read could have been replayed, so from now on it must stay too.
  found.hoped_for = rows;
  promise(found);
  if (std::string wrong = compare_indexes(rows); !wrong.empty()) return wrong;
  return found.secret || std::filesystem::exists(directory() / "SECRET") ? use_secret() : "";
}

std::string Life::use_secret() {
  Promises promises = *promises_;
  try {
    promises.secret = store::own_secret(directory());
  } catch (const std::runtime_error& refusal) {
    return refusal.what();
  }
  if (promises.secret == Bytes<32>{}) return "its secret is all zeros";
  if (promises_->secret && promises_->secret != promises.secret) return "its secret has changed";
  promise(promises);
  return "";
}

std::string Life::read_rows(Rows& rows) {
  for (int key = 0; key < kKeys; ++key) {
    const store::Reply reply = loop_.run(store_->get(id_of(key), net::kNever));
    if (reply.status != Status::found) return std::string(reply.cause);
    if (reply.row) rows[key] = {reply.row->revision, kForever, reply.row->value, reply.row->unfinished};
  }
  return "";
}

std::string Life::compare_indexes(const Rows& rows) {
  std::set<store::RowId> unfinished;
  for (const auto& [key, row] : rows) {
    if (row.unfinished) unfinished.insert(id_of(key));
  }
  const store::Work work = loop_.run(store_->find_work(kKeys, net::kNever));
  return unfinished == std::set(work.due.begin(), work.due.end()) ? "" : "its list of work does not match its rows";
}

std::string Life::work(std::mt19937& random) {
  // Not at once, since it syncs the directory, and a store that has no jobs never does that.
  if (++rounds_ == 3) return use_secret();
  Promises promises = *promises_;
  std::map<int, std::optional<store::Write>> writes;
  for (size_t left = 1 + (random() % 3); left > 0; --left) {
    const int key = static_cast<int>(random() % kKeys);
    const auto& write = writes[key] = next_write(promises.acknowledged.contains(key), random);
    promises.hoped_for.erase(key);
    if (write) promises.hoped_for[key] = *write;
  }
  promise(promises);

  std::vector<std::pair<int, net::Task<store::Reply>>> calls;
  for (const auto& [key, write] : writes) {
    const auto row = promises.acknowledged.find(key);
    const auto expected = row != promises.acknowledged.end() ? std::optional(row->second.revision) : std::nullopt;
    calls.emplace_back(key, store_->swap(id_of(key), expected, write, net::kNever));
  }
  std::string wrong;
  for (auto& [key, call] : calls) {
    const store::Reply reply = loop_.run(std::move(call));
    if (reply.status != Status::applied) {
      wrong = fmt::format("a write was refused: {}", reply.cause);
    } else if (promises.acknowledged.erase(key); promises.hoped_for.contains(key)) {
      promises.acknowledged[key] = promises.hoped_for[key];
    }
  }
  promise(promises);
  return wrong;
}

void Life::promise(Promises promises) {
  const std::lock_guard lock(mutex_);
  promises_ = std::make_shared<Promises>(std::move(promises));
}

Moment Life::now(std::string_view event) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Promises> promises = promises_;
  lock.unlock();
  return {disk_.image(), promises, fmt::format("{}\n{}", story_, event)};
}

}  // namespace semel::power_loss
