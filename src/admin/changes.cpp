#include "admin/changes.hpp"

#include <fmt/core.h>

#include "admin/lookup.hpp"
#include "admin/paging.hpp"
#include "admin/record_json.hpp"
#include "core/id_text.hpp"

namespace semel::admin {
namespace {

using Result = Change::Result;
using State = core::Record::State;

/// A record that is to be changed, with all that describes it.
struct Target {
  const jobs::Office::Desk& desk;
  guard::Entry entry;
  std::shared_ptr<const jobs::Terms> terms;

  [[nodiscard]] Change change(Result result, std::string_view detail = "") const {
    return {result, std::string(detail), record_json(entry, terms->policy.route, desk.name)};
  }

  Change after(guard::Handled handled) {
    if (handled.entry) entry = std::move(*handled.entry);
    switch (handled.result) {
      case guard::Handled::Result::ok: return change(Result::made);
      case guard::Handled::Result::conflict: return change(Result::conflict, handled.cause);
      case guard::Handled::Result::no_record: return {Result::not_found, std::string(handled.cause)};
      case guard::Handled::Result::unavailable: break;
    }
    return {Result::unavailable, store_failure(desk, handled.cause) + ". The change may have been made all the same"};
  }
};

Change invalid_change(std::string_view mistake) { return {Result::invalid, std::string(mistake)}; }

Change not_located(const Located& located) {
  if (located.failure.empty()) return {Result::not_found, std::string(guard::kNoRecord)};
  return {Result::unavailable, located.failure};
}

/// Why the verdict may be about another attempt than the record's; or nothing.
std::string_view why_not_this_attempt(const core::Found& found, const Verdict& verdict, bool had_others) {
  if (verdict.attempt.empty()) {
    return had_others ? "its key has had more than one attempt, so say which one is meant" : "";
  }
  return verdict.attempt == core::format_attempt(found.record.attempt) ? "" : "it is at another attempt";
}

bool is_settled_as(const core::Found& found, const Verdict& verdict) {
  using What = core::Note::What;
  const core::Resolution& said = verdict.resolution;
  if (verdict.attempt.empty() && found.state() == State::in_doubt) return false;
  const std::vector<core::Note> notes = core::history(found);
  // With no attempt named, the verdict is taken to be about the latest that was in doubt.
  std::string attempt = verdict.attempt;
  for (const core::Note& note : notes) {
    if (verdict.attempt.empty() && note.what == What::doubted) attempt = core::format_attempt(note.attempt);
  }
  return std::ranges::any_of(notes, [&](const core::Note& note) {
    if (core::format_attempt(note.attempt) != attempt) return false;
    if (!said.done) return note.what == What::found_not_done;
    return (note.what == What::found_done || note.what == What::kept) && note.number == said.status &&
           (!found.record.response || found.record.response->body == said.body);
  });
}

}  // namespace

net::Task<Change> resolve(const jobs::Office& office, std::string_view id, const boost::json::object& given,
                          bool dry_run) {
  Verdict verdict;
  const std::optional<store::RowId> row_id = core::parse_id(id);
  if (!row_id) co_return invalid_change(kBadId);
  if (const std::string mistake = read_verdict(given, verdict); !mistake.empty()) co_return invalid_change(mistake);
  const Located located = co_await locate(office, *row_id, verdict.attempt);
  if (!located.entry) co_return not_located(located);

  const core::Found& found = located.entry->found;
  Target target{*located.desk, *located.entry, office.terms_for(found.record)};
  const core::Policy& policy = target.terms->policy;
  // An old "not done" must not free a later attempt, which may have run.
  const bool had_others = found.state() == State::in_doubt && (located.has_rival || core::had_earlier_attempts(found));
  std::string_view refusal = why_not_this_attempt(found, verdict, had_others);
  if (refusal.empty()) refusal = guard::why_not_resolvable(found);
  if (!refusal.empty()) {
    Change refused = target.change(Result::conflict, refusal);
    refused.agrees = is_settled_as(found, verdict);
    co_return refused;
  }
  if (policy.keep_response && verdict.resolution.body.size() > policy.max_response) {
    co_return invalid_change(
        fmt::format("the body is larger than the route's max_response, {} bytes", policy.max_response));
  }
  if (dry_run) co_return target.change(Result::would_be_made);
  guard::Handled handled = co_await target.desk.clerk().resolve(policy, target.entry, verdict.resolution);
  co_return target.after(std::move(handled));
}

net::Task<Change> forget(const jobs::Office& office, std::string_view id, const boost::json::object& given) {
  Verdict verdict;
  const std::optional<store::RowId> row_id = core::parse_id(id);
  if (!row_id) co_return invalid_change(kBadId);
  if (const std::string mistake = read_attempt_and_note(given, verdict); !mistake.empty()) {
    co_return invalid_change(mistake);
  }
  const Located located = co_await locate(office, *row_id, verdict.attempt);
  if (!located.entry) co_return not_located(located);

  Target target{*located.desk, *located.entry, office.terms_for(located.entry->found.record)};
  const std::string_view refusal = why_not_this_attempt(target.entry.found, verdict, located.has_rival);
  if (!refusal.empty()) co_return target.change(Result::conflict, refusal);
  guard::Handled handled =
      co_await target.desk.clerk().forget(target.terms->policy, target.entry, verdict.resolution.remark);
  co_return target.after(std::move(handled));
}

}  // namespace semel::admin
