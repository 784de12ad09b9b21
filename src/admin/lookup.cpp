#include "admin/lookup.hpp"

#include "admin/paging.hpp"

namespace semel::admin {

net::Task<Located> locate(const jobs::Office& office, store::RowId id, std::string attempt) {
  const auto rank = [&attempt](const guard::Entry& entry) {
    return std::pair(core::format_attempt(entry.found.record.attempt) == attempt, entry.found.record.started_at);
  };
  Located located;
  for (const jobs::Office::Desk& desk : office.desks) {
    guard::Handled read = co_await desk.clerk().read(id);
    if (read.result == guard::Handled::Result::unavailable) located.failure = store_failure(desk, read.cause);
    if (!read.entry || read.entry->found.record.observed) continue;
    if (located.entry && located.entry->found.record.attempt != read.entry->found.record.attempt) {
      located.has_rival = true;
    }
    if (located.entry && rank(*read.entry) <= rank(*located.entry)) continue;
    located.desk = &desk;
    located.entry = std::move(read.entry);
  }
  co_return located;
}

}  // namespace semel::admin
