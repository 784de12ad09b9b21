// A store is atomic conditional writes and little else. What a row means is decided in core.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/pinned.hpp"
#include "base/units.hpp"
#include "core/operation.hpp"
#include "net/task.hpp"
#include "net/wait.hpp"

namespace semel::store {

using RowId = core::OperationId;

/// Chosen by the writer and never used twice, so a writer that finds its own knows that the write worked.
using Revision = uint64_t;

struct Row {
  Revision revision = 0;
  Time written_at;
  Time expires_at;
  std::string value;
  bool unfinished = false;
  /// Only the stores inside this process give it back.
  std::optional<Time> due_at{};
};

using SharedRow = std::shared_ptr<const Row>;

struct Write {
  Revision revision = 0;
  Duration lifetime{};
  std::string value;
  /// Such rows are few, and can be listed without reading the others.
  bool unfinished = false;
  /// Makes it work, which `find_work` names from this long after the write. It must be unfinished, and never expire.
  std::optional<Duration> due_in{};
};

inline SharedRow make_row(std::optional<Write> write, Time now) {
  if (!write) return nullptr;
  const std::optional<Time> due_at = write->due_in ? std::optional(now + *write->due_in) : std::nullopt;
  return std::make_shared<Row>(
      Row{write->revision, now, now + write->lifetime, std::move(write->value), write->unfinished, due_at});
}

struct Reply {
  enum class Status : uint8_t {
    /// The write is durable.
    applied,
    /// Nothing was written, and `row` is what durably stands there, if anything.
    found,
    /// Nothing was written, because there is no room for another row.
    full,
    /// Nothing was written, and nothing is known.
    not_sent,
    /// The write may have been applied, or may yet be. But if it is `unfinished`, then a `swap` that begins after the
    /// deadline and expects its revision either sees it, or it is never applied. So a claim can be undone for good.
    unknown,
  };

  Status status;
  SharedRow row{};
  /// By the store's clock.
  Time now{};
  /// Fixed text that says why, for the last three.
  std::string_view cause{};
};

/// Which rows to list.
struct Selection {
  /// The first bytes of their ids.
  std::string prefix{};
  bool only_unfinished = false;
};

struct Page {
  struct Item {
    RowId id;
    SharedRow row;
  };

  /// A page stops growing at about these.
  static constexpr size_t kRows = 500;
  static constexpr size_t kBytes = 4 * kMiB;

  /// There may be none, although more pages follow.
  std::vector<Item> items{};
  /// Letters, digits and dots that lead to the next page. Empty after the last.
  std::string cursor{};
  Time now{};
  /// Fixed text that says why there is no page; or empty.
  std::string_view failure{};
  /// Rows may come again, and only `cursor` leads on.
  bool scattered = false;
  /// For each item, the cursor for the rows after it. If there are none and the page is not scattered, ids rise from
  /// page to page, and each, in hex, is such a cursor.
  std::vector<std::string> item_cursors{};
};

struct Work {
  /// Those that have been due the longest come first.
  std::vector<RowId> due{};
  /// How many rows are work, due or not. It need only be set if no ids were asked for.
  size_t total = 0;
  std::string_view failure{};
};

inline constexpr std::string_view kBadCursor = "the cursor is not one that it gave";

/// One loop's way into a store. An expired row is no row.
class Store : Pinned {
 public:
  virtual ~Store() = default;

  virtual net::Task<Reply> get(RowId id, net::Deadline deadline) = 0;

  /// The same if the row is at hand, and no wait is needed. A reply without a row says nothing.
  virtual Reply peek(const RowId& /*id*/) { return {Reply::Status::not_sent}; }

  /// Writes `next` if the row has the `expected` revision. No `expected` creates, and no `next` deletes.
  /// A full store refuses only to create.
  virtual net::Task<Reply> swap(RowId id, std::optional<Revision> expected, std::optional<Write> next,
                                net::Deadline deadline) = 0;

  /// Begin with an empty `cursor`. A row that is selected from the first page to the last is listed at least once, in
  /// no set order.
  virtual net::Task<Page> list(Selection selection, std::string cursor, net::Deadline deadline) = 0;

  virtual net::Task<Work> find_work(size_t /*most*/, net::Deadline /*deadline*/) {
    co_return Work{.failure = "it cannot hold jobs"};
  }

  /// Why the store is set up so that it must not be used, and what to do; or nothing. Being out of reach is no such
  /// reason. It ends within about the store's time-out.
  virtual net::Task<std::string> inspect() { co_return ""; }
};

/// A store as the whole process shares it. It must outlive its connections.
class Backend : Pinned {
 public:
  virtual ~Backend() = default;

  /// For the calling thread's loop.
  virtual std::unique_ptr<Store> connect() = 0;
};

}  // namespace semel::store
