// How expired rows leave RocksDB's files.
#pragma once

#include <rocksdb/options.h>
#include <rocksdb/table_properties.h>

#include "store/local.hpp"

namespace semel::store::embedded {

/// The first byte of the keys that hold rows.
inline constexpr char kRowKeyPrefix = 'r';
/// The same for the marks of unfinished rows. Like a row, a mark begins with its expiry. Work adds when it is due.
inline constexpr char kMarkKeyPrefix = 'u';

/// Makes compactions drop expired rows, and each file record when its rows expire.
void enable_expiry(rocksdb::Options& options, const WallClock& clock);

/// Whether at least half of what the files hold has expired, so that rewriting them pays.
bool mostly_expired(const rocksdb::TablePropertiesCollection& files, Time now);

}  // namespace semel::store::embedded
