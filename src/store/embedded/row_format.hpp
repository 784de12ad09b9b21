// How a row is laid out, in the journal and in RocksDB.
#pragma once

#include "base/packing.hpp"
#include "store/local.hpp"

namespace semel::store::embedded {

/// A row as of its latest write. No row means that it was deleted.
struct Entry {
  SharedRow row;
  uint64_t batch = 0;
  /// The row's own flag, where a listing finds it without a cache miss.
  bool unfinished = false;
  /// Whether the archive may still have an earlier version marked as unfinished. After a start, any may.
  bool may_be_marked = true;

  void set(SharedRow next, uint64_t in_batch) {
    row = std::move(next);
    batch = in_batch;
    unfinished = row && row->unfinished;
  }
};

using Table = RowMap<Entry>;

/// Asks for the start of a value that is about to be read, all at once instead of one cache miss after another.
inline void prefetch_value(const Row& row) {
  constexpr size_t kCacheLine = 64;
  const size_t size = std::min(row.value.size(), 8 * kCacheLine);
  for (size_t at = 0; at < size; at += kCacheLine) __builtin_prefetch(row.value.data() + at);
}

/// The expiry comes first, so that compaction need read no more.
template <class Output>
void pack_row(Packer<Output>& out, const Row& row) {
  out.time(row.expires_at);
  out.time(row.written_at);
  out.number(row.revision);
  out.number(row.unfinished ? 1 : 0);
  out.time(row.due_at.value_or(Time()));
  out.text(row.value);
}

inline SharedRow unpack_row(Unpacker& in) {
  auto row = std::make_shared<Row>();
  row->expires_at = in.time();
  row->written_at = in.time();
  row->revision = in.number();
  row->unfinished = in.number() != 0;
  if (const Time due_at = in.time(); due_at != Time()) row->due_at = due_at;
  row->value = in.text();
  return row;
}

template <class Output>
void pack_change(Packer<Output>& out, const RowId& id, const SharedRow& row) {
  out.bytes(id);
  out.number(row ? 1 : 0);
  if (row) pack_row(out, *row);
}

inline void unpack_changes(std::string_view changes, Table& table) {
  for (Unpacker in(changes); !in.rest().empty();) {
    const RowId id = in.bytes<sizeof(RowId)>();
    table[id].set(in.number() != 0 ? unpack_row(in) : nullptr, 0);
  }
}

}  // namespace semel::store::embedded
