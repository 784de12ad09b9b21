#pragma once

#include "jobs/broker.hpp"
#include "jobs/office.hpp"

namespace semel::jobs {

/// Publishes some of a store's due jobs, and returns how many.
///
/// The stored job is the outbox. Publishing only puts its due time off, so if no worker has taken it by then, whatever
/// became of the message, it is published again.
net::Task<size_t> relay_due(const Office& office, const Office::Desk& desk, Publisher& publisher);

}  // namespace semel::jobs
