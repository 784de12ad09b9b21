#include "jobs/relay.hpp"

#include "core/job_record.hpp"
#include "core/trace.hpp"
#include "jobs/row_memory.hpp"

namespace semel::jobs {
namespace {

constexpr size_t kMaxPublishedAtOnce = 128;
constexpr Duration kAfterFailedPublishing = 1s;

Message message_for(const store::RowId& id, const core::Record& record) {
  Message message{to_hex(as_text(id))};
  message.add_header("Idempotency-Key", record.key_as_sent);
  if (record.trace) message.add_header(core::kTraceParentHeader, core::format_traceparent(*record.trace));
  return message;
}

net::Task<bool> relay_one(const Office& office, guard::Clerk& clerk, Publisher& publisher, RowMemory& memory,
                          store::RowId id) {
  RowMemory::Share share(memory);
  const guard::Handled read = co_await share.read(clerk, id);
  if (!read.entry) co_return false;
  const core::Found& found = read.entry->found;
  const core::Record& record = found.record;
  std::optional<core::Job> job = core::decode_job(record.job);
  if (!job || record.state != core::Record::State::running || found.age() < record.lease) co_return false;

  // The mark comes first, so that of many relays only one publishes.
  const std::shared_ptr<const Terms> terms = office.terms_for(record);
  const core::Policy& policy = terms->policy;
  ++job->published;
  const guard::Handled marked = co_await clerk.replace(
      policy, *read.entry, core::record_with(policy, record, *job, core::republish_after(policy, *job)));
  if (!marked.ok() || !marked.entry) co_return false;

  const Message message = message_for(id, record);
  const bool confirmed = co_await publisher.publish(message);
  if (confirmed) co_return true;
  // It stays marked, since the message may arrive all the same.
  job->published = std::max<size_t>(job->published - 1, 1);
  co_await clerk.replace(policy, *marked.entry, core::record_with(policy, record, *job, kAfterFailedPublishing));
  co_return false;
}

}  // namespace

net::Task<size_t> relay_due(const Office& office, const Office::Desk& desk, Publisher& publisher) {
  if (!publisher.ready()) co_return 0;
  const store::Work work = co_await desk.clerk().find_work(kMaxPublishedAtOnce);
  RowMemory memory;
  std::vector<net::Task<bool>> relays;
  relays.reserve(work.due.size());
  for (const store::RowId& id : work.due) relays.push_back(relay_one(office, desk.clerk(), publisher, memory, id));
  size_t published = 0;
  for (net::Task<bool>& relay : relays) {
    const bool confirmed = co_await relay;
    published += confirmed ? 1 : 0;
  }
  co_return published;
}

}  // namespace semel::jobs
