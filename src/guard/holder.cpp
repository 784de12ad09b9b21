#include "guard/holder.hpp"

#include "core/decisions.hpp"

namespace semel::guard {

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
