#include "guard/holder.hpp"

namespace semel::guard {
namespace {

store::Write terms_of(const core::Policy& policy, const core::Record& record, store::Revision revision) {
  return {revision, core::lifetime(policy, record), "", core::is_unfinished(record), core::due_in(record)};
}

}  // namespace

store::Write write_of(const core::Policy& policy, const core::Record& record, store::Revision revision) {
  store::Write write = terms_of(policy, record, revision);
  write.value = core::encode(record);
  return write;
}

store::Write write_of(const core::Policy& policy, std::string encoded_record, store::Revision revision) {
  store::Write write = terms_of(policy, core::decode(encoded_record).value_or(core::Record()), revision);
  write.value = std::move(encoded_record);
  return write;
}

net::Task<Holder::Result> Holder::write(const std::optional<store::Write>& next, net::Deadline deadline) {
  using Status = store::Reply::Status;
  while (true) {
    const store::Reply reply = co_await store->swap(id, revision, next, deadline);
    if (reply.status != Status::applied && reply.status != Status::found) co_return Result::not_yet;

    const bool already_there = next ? reply.row && reply.row->revision == next->revision : !reply.row;
    if (reply.status == Status::applied || already_there) {
      if (next) revision = next->revision;
      co_return Result::written;
    }
    // A renewal may have landed without its reply.
    const std::optional<core::Record> found = reply.row ? core::decode(reply.row->value) : std::nullopt;
    if (!found || !core::still_holds(attempt, *found)) co_return Result::replaced;
    revision = reply.row->revision;
  }
}

}  // namespace semel::guard
