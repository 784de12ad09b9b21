// How a row is laid out, in the journal and in RocksDB.
#pragma once

#include "base/packing.hpp"
#include "store/local.hpp"

namespace semel::store::embedded {

/// A row as of its latest write. No row means that it was deleted.
struct Entry {
  SharedRow row;
  uint64_t batch = 0;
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
  out.number(static_cast<uint64_t>(row.expires_at.time_since_epoch().count()));
  out.number(static_cast<uint64_t>(row.written_at.time_since_epoch().count()));
  out.number(row.revision);
  out.text(row.value);
}

inline Time unpack_time(Unpacker& in) { return Time(Duration(in.number())); }

inline SharedRow unpack_row(Unpacker& in) {
  auto row = std::make_shared<Row>();
  row->expires_at = unpack_time(in);
  row->written_at = unpack_time(in);
  row->revision = in.number();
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
    table[id].row = in.number() != 0 ? unpack_row(in) : nullptr;
  }
}

}  // namespace semel::store::embedded
