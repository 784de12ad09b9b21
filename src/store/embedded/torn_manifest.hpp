#pragma once

#include <filesystem>

namespace semel::store::embedded {

/// A power cut can leave RocksDB's manifest at its new size, with a sector of the last record still zeros. RocksDB
/// takes that for damage, although the record was never synced, and so never acted on. This cuts such a record off, and
/// says whether it did. Any other damage is left as it is.
bool trim_torn_manifest(const std::filesystem::path& database);

}  // namespace semel::store::embedded
