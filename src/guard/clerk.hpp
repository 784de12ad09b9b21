#pragma once

#include "core/doubt.hpp"
#include "core/event.hpp"
#include "core/saga.hpp"
#include "guard/random.hpp"
#include "store/store.hpp"

namespace semel::guard {

/// A row and what it says.
struct Entry {
  store::RowId id{};
  store::SharedRow row{};
  /// It points into `row`.
  core::Found found{};
  /// When `found.now` was, by this process's clock.
  net::Deadline read_at{};

  /// The store's time, which has gone on since the row was read.
  [[nodiscard]] Time now() const { return found.now + std::chrono::ceil<Duration>(net::Clock::now() - read_at); }

  /// Nothing if the row is damaged, or in a newer format.
  static std::optional<Entry> of(const store::RowId& id, store::SharedRow row, Time now);
};

inline constexpr std::string_view kNoRecord = "there is no such operation, or it has expired";

/// Fixed text that says why it is no doubt that a verdict can settle; or nothing.
std::string_view why_not_resolvable(const core::Found& found);

/// What came of reading or changing a record.
struct Handled {
  enum class Result : uint8_t {
    ok,
    no_record,
    /// The record is not as the request assumed, and stays as it is.
    conflict,
    /// The store failed, and a change may or may not have been made.
    unavailable,
  };

  Result result;
  /// With `conflict`, and with `ok` unless it was deleted: the record as it now stands.
  std::optional<Entry> entry{};
  /// Fixed text that says why it is not `ok`.
  std::string_view cause{};

  [[nodiscard]] bool ok() const { return result == Result::ok; }
};

/// Reads and changes records for those who do not hold them: operators and the reconciler. Every change is
/// conditional, so a result that arrives meanwhile is never overwritten.
class Clerk : Pinned {
 public:
  Clerk(store::Store& store, Duration timeout, const core::EventSink& emit, Random& random)
      : store_(store), timeout_(timeout), emit_(emit), random_(random) {}

  net::Task<Handled> read(store::RowId id);

  struct Listed {
    /// Without those of observed routes, and those that cannot be read.
    std::vector<Entry> entries;
    std::string cursor;
    std::string_view failure;
    bool scattered;
    /// As in `store::Page`.
    std::vector<std::string> entry_cursors{};
  };

  /// One page of `Store::list`.
  net::Task<Listed> list(store::Selection selection, std::string cursor);

  net::Task<store::Work> find_work(size_t most) { return store_.find_work(most, net::after(timeout_)); }

  /// Settles `entry` if its attempt is still in doubt. The arguments must outlive the task.
  net::Task<Handled> resolve(const core::Policy& policy, Entry entry, const core::Resolution& resolution);

  /// Deletes `entry` if its attempt is still done, so that its key can run again.
  net::Task<Handled> forget(const core::Policy& policy, Entry entry, std::string_view remark);

  /// Has a job go on, if it still needs attention as it did in `entry`.
  net::Task<Handled> order(const core::Policy& policy, Entry entry, core::Order order);

  /// Replaces a record if it has not changed.
  net::Task<Handled> replace(const core::Policy& policy, Entry entry, std::string value);

  /// The same for a doubt that stays one. It leaves its expiry as it was.
  net::Task<Handled> rewrite(Entry entry, std::string value);

  void emit(core::Event::Kind kind, const core::Policy& policy, const Entry& entry, core::Actor by, int status,
            std::string_view remark) const;

 private:
  net::Task<Handled> swap(Entry entry, std::optional<store::Write> next);

  store::Store& store_;
  Duration timeout_;
  const core::EventSink& emit_;
  Random& random_;
};

}  // namespace semel::guard
