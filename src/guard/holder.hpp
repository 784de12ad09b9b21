#pragma once

#include "core/decisions.hpp"
#include "store/store.hpp"

namespace semel::guard {

inline constexpr int kRenewalsPerLease = 3;

store::Write write_of(const core::Policy& policy, const core::Record& record, store::Revision revision);
store::Write write_of(const core::Policy& policy, std::string encoded_record, store::Revision revision);

/// All that it takes to write over a claimed row.
struct Holder {
  enum class Result : uint8_t { written, replaced, not_yet };

  store::Store* store;
  store::RowId id;
  core::Attempt attempt;
  /// The last one that is known.
  store::Revision revision = 0;

  /// Writes `next`, or deletes, unless the row has become someone else's. It can be repeated after `not_yet`.
  net::Task<Result> write(const std::optional<store::Write>& next, net::Deadline deadline);
};

}  // namespace semel::guard
