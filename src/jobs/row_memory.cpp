#include "jobs/row_memory.hpp"

namespace semel::jobs {

net::Task<guard::Handled> RowMemory::Share::read(guard::Clerk& clerk, store::RowId id) {
  while (!memory_.closed_) {
    guard::Handled found = co_await clerk.read(id);
    const size_t bytes = found.entry ? std::min(found.entry->row->value.size(), kMaxBytes) : 0;
    if (reserved_.resize(bytes)) co_return found;
    found.entry.reset();
    while (!memory_.closed_ && !reserved_.resize(bytes)) co_await memory_.changed_.wait();
  }
  co_return guard::Handled{guard::Handled::Result::unavailable};
}

}  // namespace semel::jobs
