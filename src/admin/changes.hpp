// The two changes that an operator can make to a record.
#pragma once

#include "admin/verdict.hpp"
#include "jobs/office.hpp"

namespace semel::admin {

struct Change {
  enum class Result : uint8_t { made, would_be_made, conflict, not_found, invalid, unavailable };

  Result result;
  /// Why it was not made.
  std::string detail{};
  /// As it now stands, or as it stood before it was forgotten; or null.
  boost::json::value record{};
  /// With `conflict`: the attempt has been settled already, and just as the verdict says.
  bool agrees = false;
};

/// `given` is a verdict, and must outlive the task.
net::Task<Change> resolve(const jobs::Office& office, std::string_view id, const boost::json::object& given,
                          bool dry_run);

/// `given` may have `attempt` and `note`.
net::Task<Change> forget(const jobs::Office& office, std::string_view id, const boost::json::object& given);

}  // namespace semel::admin
