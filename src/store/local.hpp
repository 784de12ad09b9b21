// What the stores inside this process share.
#pragma once

#include <cstring>
#include <functional>
#include <set>

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/text.hpp"
#include "store/store.hpp"

namespace semel::store {

using WallClock = std::function<Time()>;

struct RowIdHash {
  using is_avalanching = void;  // NOLINT(readability-identifier-naming): tells Boost that ids are hashes already

  size_t operator()(const RowId& id) const {
    size_t hash = 0;
    std::memcpy(&hash, id.data() + id.size() - sizeof hash, sizeof hash);
    return hash;
  }
};

template <class Value>
using RowMap = boost::unordered_flat_map<RowId, Value, RowIdHash>;

inline SharedRow unless_expired(const SharedRow& row, Time now) { return row && row->expires_at > now ? row : nullptr; }

inline bool has_revision(const SharedRow& row, std::optional<Revision> expected) {
  return row ? expected == row->revision : !expected;
}

/// Keeps the lowest ids that a page could hold. Pages go by id, and a cursor is the last id in hex.
class PageIds {
 public:
  PageIds(const Selection& selection, std::string after) : selection_(selection), after_(std::move(after)) {}

  [[nodiscard]] const Selection& selection() const { return selection_; }

  /// No lower id is wanted.
  [[nodiscard]] std::string_view start() const { return std::max(after_, selection_.prefix); }

  /// False if neither this id nor a higher one is wanted.
  bool offer(const RowId& id, bool unfinished) {
    const std::string_view text = as_text(id);
    if (text.substr(0, selection_.prefix.size()) > selection_.prefix) return false;
    if (full() && text > as_text(*ids_.rbegin())) return false;
    if (text <= after_ || text < selection_.prefix || (selection_.only_unfinished && !unfinished)) return true;
    ids_.insert(id);
    if (ids_.size() > Page::kRows) ids_.erase(std::prev(ids_.end()));
    return true;
  }

  /// Reads each row with `store.get`, as it durably stands now.
  net::Task<Page> fetch(Store& store, net::Deadline deadline) const {
    Page page;
    size_t bytes = 0;
    for (const RowId& id : ids_) {
      Reply reply = co_await store.get(id, deadline);
      if (reply.status != Reply::Status::found) co_return Page{.failure = reply.cause};
      page.now = reply.now;
      if (reply.row && (reply.row->unfinished || !selection_.only_unfinished)) {
        bytes += reply.row->value.size();
        page.items.push_back({id, std::move(reply.row)});
      }
      if (bytes < Page::kBytes && !(full() && id == *ids_.rbegin())) continue;
      page.cursor = to_hex(as_text(id));
      break;
    }
    co_return page;
  }

 private:
  struct Bytewise {
    bool operator()(const RowId& a, const RowId& b) const { return as_text(a) < as_text(b); }
  };

  [[nodiscard]] bool full() const { return ids_.size() == Page::kRows; }

  const Selection& selection_;
  std::string after_;
  std::set<RowId, Bytewise> ids_;
};

}  // namespace semel::store
