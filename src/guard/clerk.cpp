#include "guard/clerk.hpp"

#include "core/job_record.hpp"
#include "core/stoppage.hpp"
#include "guard/holder.hpp"
#include "guard/readings.hpp"

namespace semel::guard {
namespace {

using Result = Handled::Result;

constexpr Duration kListingTimeout = 10s;

Handled handled_by(const store::RowId& id, store::Reply reply, Result if_found) {
  if (reply.status != store::Reply::Status::found) return {Result::unavailable, {}, reply.cause};
  if (!reply.row) return {Result::no_record, {}, kNoRecord};
  std::optional<Entry> entry = Entry::of(id, std::move(reply.row), reply.now);
  if (!entry) return {Result::unavailable, {}, core::kUnreadableRecord};
  return {if_found, std::move(entry), if_found == Result::conflict ? "it has changed meanwhile" : ""};
}

/// Empty if it is in the `wanted` state.
std::string_view why_not_in(const core::Found& found, core::Record::State wanted) {
  constexpr auto kStates = std::to_array<std::string_view>(
      {"it is still running", "it has a result", "it is in doubt", "it has been found not done"});
  return found.state() == wanted ? "" : kStates[static_cast<size_t>(found.state())];
}

/// A worker reports the jobs that end in its hands. This is for those that end by a verdict or an order.
void report_if_ended(const Clerk& clerk, const core::Policy& policy, const Handled& handled, core::Actor by) {
  if (!handled.ok() || !handled.entry) return;
  const std::optional<core::Job> job = core::decode_job(handled.entry->found.record.job);
  if (!job || !job->ended) return;
  clerk.emit(core::Event::Kind::kept, policy, *handled.entry, by, handled.entry->found.record.status,
             core::name_of(job->status()));
}

/// The stop stays in the record's history, so that an old verdict on it is not taken for one on the next.
std::string after_order(const core::Policy& policy, const core::Found& found, core::Job job, const core::Order& order) {
  core::obey(job, order, found.now);
  std::vector<core::Note> notes = core::history(found);
  if (job.ended) {
    notes.push_back({core::Note::What::kept, core::Actor::person, found.now, found.record.attempt, job.answer.status,
                     order.remark});
  }
  const std::string packed = core::pack_notes(notes);
  core::Record record = found.record;
  record.notes = packed;
  return core::record_after_order(policy, record, job);
}

}  // namespace

Handled handled_by(const store::RowId& id, store::Reply reply) { return handled_by(id, std::move(reply), Result::ok); }

std::string_view why_not_resolvable(const core::Found& found) {
  const std::string_view why = why_not_in(found, core::Record::State::in_doubt);
  return why.empty() && !core::is_resolvable(found.record) ? "it is a job that needs attention. Use `semel jobs`" : why;
}

std::optional<Entry> Entry::of(const store::RowId& id, store::SharedRow row, Time now) {
  const std::optional<core::Record> record = core::decode(row->value);
  if (!record) return std::nullopt;
  const core::Found found{*record, row->written_at, now};
  return Entry{id, std::move(row), found, net::Clock::now()};
}

net::Task<Handled> Clerk::read(store::RowId id) {
  store::Reply reply = co_await store_.get(id, net::after(timeout_));
  co_return handled_by(id, std::move(reply));
}

net::Task<Clerk::Listed> Clerk::list(store::Selection selection, std::string cursor) {
  const net::Deadline deadline = net::after(std::max(timeout_, kListingTimeout));
  store::Page page = co_await store_.list(std::move(selection), std::move(cursor), deadline);
  Listed listed{{}, std::move(page.cursor), page.failure, page.scattered};
  for (size_t at = 0; at < page.items.size(); ++at) {
    auto& [id, row] = page.items[at];
    std::optional<Entry> entry = Entry::of(id, std::move(row), page.now);
    if (!entry || entry->found.record.observed) continue;
    listed.entries.push_back(std::move(*entry));
    if (!page.item_cursors.empty()) listed.entry_cursors.push_back(std::move(page.item_cursors[at]));
  }
  co_return listed;
}

net::Task<Handled> Clerk::resolve(const core::Policy& policy, Entry entry, const core::Resolution& resolution) {
  const core::Attempt attempt = entry.found.record.attempt;
  while (true) {
    const std::string_view refusal = entry.found.record.attempt == attempt ? why_not_resolvable(entry.found)
                                                                           : "its key has been claimed again since";
    if (!refusal.empty()) co_return Handled{Result::conflict, std::move(entry), refusal};
    Handled handled = co_await replace(policy, entry, core::resolve(policy, entry.found, resolution));
    if (handled.result == Result::conflict && handled.entry) {
      entry = std::move(*handled.entry);
      continue;
    }
    using Kind = core::Event::Kind;
    const Kind kind = resolution.done ? Kind::found_done : Kind::found_not_done;
    if (handled.ok()) emit(kind, policy, entry, resolution.by, resolution.status, resolution.remark);
    if (handled.result == Result::unavailable) {
      emit(Kind::unconfirmed, policy, entry, resolution.by, resolution.status, resolution.done ? "done" : "not done");
    }
    report_if_ended(*this, policy, handled, resolution.by);
    co_return handled;
  }
}

net::Task<Handled> Clerk::forget(const core::Policy& policy, Entry entry, std::string_view remark) {
  const std::string_view refusal = why_not_in(entry.found, core::Record::State::done);
  if (!refusal.empty()) co_return Handled{Result::conflict, std::move(entry), refusal};
  Handled handled = co_await swap(entry, std::nullopt);
  using Kind = core::Event::Kind;
  if (handled.ok()) emit(Kind::forgotten, policy, entry, core::Actor::person, entry.found.record.status, remark);
  if (handled.result == Result::unavailable) emit(Kind::unconfirmed, policy, entry, core::Actor::person, 0, "forget");
  co_return handled;
}

net::Task<Handled> Clerk::order(const core::Policy& policy, Entry entry, core::Order order) {
  using Kind = core::Event::Kind;
  constexpr std::array kKinds{Kind::job_retried, Kind::job_compensated, Kind::job_resolved};
  constexpr auto kVerbs = std::to_array<std::string_view>({"job retry", "job compensate", "job resolve"});
  const auto verb = static_cast<size_t>(order.verb);
  for (std::string meant;;) {
    std::optional<core::Job> job = core::decode_job(entry.found.record.job);
    if (!job) co_return Handled{Result::no_record, {}, "this operation is no job"};
    if (!job->stuck()) co_return Handled{Result::conflict, std::move(entry), "it does not need attention"};
    const std::string stoppage = core::stoppage_id(entry.found.record.attempt, *job);
    if (meant.empty()) meant = stoppage;
    if (stoppage != meant) co_return Handled{Result::conflict, std::move(entry), "it has gone on, and stopped again"};

    Handled handled = co_await replace(policy, entry, after_order(policy, entry.found, std::move(*job), order));
    if (handled.result == Result::conflict && handled.entry) {
      entry = std::move(*handled.entry);
      continue;
    }
    const std::string remark =
        order.not_done ? "not done" + ((order.remark.empty() ? "" : ": ") + order.remark) : order.remark;
    if (handled.ok()) emit(kKinds[verb], policy, entry, core::Actor::person, order.answer.status, remark);
    if (handled.result == Result::unavailable) {
      emit(Kind::unconfirmed, policy, entry, core::Actor::person, order.answer.status, kVerbs[verb]);
    }
    report_if_ended(*this, policy, handled, core::Actor::person);
    co_return handled;
  }
}

net::Task<Handled> Clerk::replace(const core::Policy& policy, Entry entry, std::string value) {
  return swap(std::move(entry), write_of(policy, std::move(value), random_.revision()));
}

net::Task<Handled> Clerk::rewrite(Entry entry, std::string value) {
  const Duration left = std::max(1ms, entry.row->expires_at - entry.now());
  return swap(std::move(entry), store::Write{random_.revision(), left, std::move(value), true});
}

net::Task<Handled> Clerk::swap(Entry entry, std::optional<store::Write> next) {
  store::Reply reply = co_await store_.swap(entry.id, entry.row->revision, next, net::after(timeout_));
  if (reply.status != store::Reply::Status::applied) co_return handled_by(entry.id, std::move(reply), Result::conflict);
  if (!next) co_return Handled{Result::ok};
  co_return Handled{Result::ok, Entry::of(entry.id, store::make_row(std::move(next), reply.now), reply.now)};
}

void Clerk::emit(core::Event::Kind kind, const core::Policy& policy, const Entry& entry, core::Actor by, int status,
                 std::string_view remark) const {
  const core::Operation operation = core::operation_of(entry.id, entry.found.record);
  emit_({kind, policy, operation, &entry.found.record.attempt, status, remark, by});
}

}  // namespace semel::guard
