// What the stores inside this process share.
#pragma once

#include <cstring>
#include <functional>

#include <boost/unordered/unordered_flat_map.hpp>

#include "store/store.hpp"

namespace semel::store {

using WallClock = std::function<Time()>;

inline Time system_time() { return Time(std::chrono::floor<Duration>(net::read_clock(CLOCK_REALTIME_COARSE))); }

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

inline SharedRow make_row(std::optional<Write> write, Time now) {
  if (!write) return nullptr;
  return std::make_shared<Row>(Row{write->revision, now, now + write->lifetime, std::move(write->value)});
}

inline SharedRow unless_expired(const SharedRow& row, Time now) { return row && row->expires_at > now ? row : nullptr; }

inline bool has_revision(const SharedRow& row, std::optional<Revision> expected) {
  return row ? expected == row->revision : !expected;
}

}  // namespace semel::store
