#include "store/embedded/expiry.hpp"

#include <bit>

#include <rocksdb/compaction_filter.h>

#include "store/embedded/row_format.hpp"

namespace semel::store::embedded {
namespace {

constexpr const char* kProperty = "semel.expiry";

bool expires(const rocksdb::Slice& key) {
  return !key.empty() && (key[0] == kRowKeyPrefix || key[0] == kMarkKeyPrefix);
}

Time expiry(const rocksdb::Slice& value) {
  Unpacker in(value.ToStringView());
  return in.time();
}

class DropExpired final : public rocksdb::CompactionFilter {
 public:
  explicit DropExpired(Time now) : now_(now) {}

  [[nodiscard]] const char* Name() const override { return kProperty; }

  bool Filter(int /*level*/, const rocksdb::Slice& key, const rocksdb::Slice& value, std::string* /*new_value*/,
              bool* /*value_changed*/) const override {
    return expires(key) && expiry(value) <= now_;
  }

 private:
  Time now_;
};

/// Counts a file's bytes by how long they have left, in groups that each span a doubling.
class CountByExpiry final : public rocksdb::TablePropertiesCollector {
 public:
  explicit CountByExpiry(Time now) : now_(now) {}

  [[nodiscard]] const char* Name() const override { return kProperty; }

  rocksdb::Status AddUserKey(const rocksdb::Slice& key, const rocksdb::Slice& value, rocksdb::EntryType type,
                             rocksdb::SequenceNumber /*sequence*/, uint64_t /*file_size*/) override {
    if (!expires(key)) return {};
    const Time expires_at = type == rocksdb::kEntryPut ? std::max(expiry(value), now_) : now_;
    Group& group = groups_[std::bit_width(static_cast<uint64_t>((expires_at - now_).count()))];
    group.last_expiry = std::max(group.last_expiry, expires_at);
    group.bytes += key.size() + value.size();
    return {};
  }

  rocksdb::Status Finish(rocksdb::UserCollectedProperties* properties) override {
    Packer out((*properties)[kProperty]);
    for (const Group& group : groups_) {
      if (group.bytes == 0) continue;
      out.time(group.last_expiry);
      out.number(group.bytes);
    }
    return {};
  }

  [[nodiscard]] rocksdb::UserCollectedProperties GetReadableProperties() const override { return {}; }

 private:
  struct Group {
    Time last_expiry;
    uint64_t bytes = 0;
  };

  Time now_;
  std::array<Group, 65> groups_{};
};

class Factories final : public rocksdb::CompactionFilterFactory, public rocksdb::TablePropertiesCollectorFactory {
 public:
  explicit Factories(WallClock clock) : clock_(std::move(clock)) {}

  [[nodiscard]] const char* Name() const override { return kProperty; }

  std::unique_ptr<rocksdb::CompactionFilter> CreateCompactionFilter(
      const rocksdb::CompactionFilter::Context& /*context*/) override {
    return std::make_unique<DropExpired>(clock_());
  }

  rocksdb::TablePropertiesCollector* CreateTablePropertiesCollector(
      TablePropertiesCollectorFactory::Context /*context*/) override {
    return new CountByExpiry(clock_());
  }

 private:
  WallClock clock_;
};

}  // namespace

void enable_expiry(rocksdb::Options& options, const WallClock& clock) {
  const auto factories = std::make_shared<Factories>(clock);
  options.compaction_filter_factory = factories;
  options.table_properties_collector_factories.push_back(factories);
}

bool mostly_expired(const rocksdb::TablePropertiesCollection& files, Time now) {
  uint64_t expired_bytes = 0;
  uint64_t live_bytes = 0;
  for (const auto& [name, file] : files) {
    const auto property = file->user_collected_properties.find(kProperty);
    if (property == file->user_collected_properties.end()) continue;
    for (Unpacker in(property->second); !in.rest().empty();) {
      uint64_t& sum = in.time() <= now ? expired_bytes : live_bytes;
      sum += in.number();
    }
  }
  return expired_bytes > 0 && expired_bytes >= live_bytes;
}

}  // namespace semel::store::embedded
