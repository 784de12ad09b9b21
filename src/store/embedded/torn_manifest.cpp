// A manifest is blocks of records, each a checksum, a length, a type and its data. A long record comes in fragments.
#include "store/embedded/torn_manifest.hpp"

#include <bit>
#include <fstream>

#include <boost/crc.hpp>
#include <boost/endian/conversion.hpp>

#include "base/units.hpp"

namespace semel::store::embedded {
namespace {

constexpr size_t kManifestBlockBytes = 32 * kKiB;
constexpr size_t kSectorBytes = 512;
constexpr size_t kLengthAt = 4;
constexpr size_t kTypeAt = 6;
constexpr size_t kDataAt = 7;
/// Higher types go on with a record that began in the block before.
constexpr char kFirstFragment = 2;
constexpr uint32_t kChecksumMask = 0xa282ead8;

/// Of the record that `bytes` begin with; or 0 if it is not whole.
size_t size_if_whole(std::string_view bytes) {
  if (bytes.size() < kDataAt) return 0;
  const auto* header = reinterpret_cast<const unsigned char*>(bytes.data());
  const size_t size = kDataAt + boost::endian::load_little_u16(header + kLengthAt);
  if (size > bytes.size()) return 0;
  boost::crc_optimal<32, 0x1EDC6F41, UINT32_MAX, UINT32_MAX, true, true> crc32c;
  crc32c.process_bytes(header + kTypeAt, size - kTypeAt);
  const uint32_t masked = std::rotr(static_cast<uint32_t>(crc32c.checksum()), 15) + kChecksumMask;
  return masked == boost::endian::load_little_u32(header) ? size : 0;
}

size_t end_of_whole_records(std::string_view manifest) {
  for (size_t end = 0;;) {
    const size_t left_in_block = kManifestBlockBytes - (end % kManifestBlockBytes);
    const size_t at = std::min(left_in_block < kDataAt ? end + left_in_block : end, manifest.size());
    const size_t size = size_if_whole(manifest.substr(at));
    if (size == 0) return end;
    end = at + size;
  }
}

bool is_torn_from(std::string_view manifest, size_t from) {
  bool lacks_a_sector = false;
  for (size_t at = from; at < manifest.size(); ++at) {
    const std::string_view rest = manifest.substr(at);
    // A record is begun only when the one before it is synced.
    if (size_if_whole(rest) != 0 && rest[kTypeAt] <= kFirstFragment) return false;
    if (at != from && at % kSectorBytes != 0) continue;
    lacks_a_sector |= rest.substr(0, kSectorBytes - (at % kSectorBytes)).find_first_not_of('\0') == std::string::npos;
  }
  return lacks_a_sector;
}

}  // namespace

bool trim_torn_manifest(const std::filesystem::path& database) {
  std::string name;
  if (!std::getline(std::ifstream(database / "CURRENT"), name) || !name.starts_with("MANIFEST-")) return false;
  std::ifstream file(database / name, std::ios::binary);
  const std::string manifest(std::istreambuf_iterator<char>(file), {});
  const size_t end = end_of_whole_records(manifest);
  if (end == 0 || !is_torn_from(manifest, end)) return false;
  std::error_code error;
  std::filesystem::resize_file(database / name, end, error);
  return !error;
}

}  // namespace semel::store::embedded
