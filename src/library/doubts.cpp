// Listing and settling doubts from code.
#include <fmt/core.h>

#include "core/id_text.hpp"
#include "library/passage.hpp"
#include "library/policy.hpp"
#include "library/setup.hpp"

namespace semel {
namespace {

using guard::Handled;

net::Task<> list_unfinished(guard::Clerk& clerk, guard::Clerk::Listed& page) {
  net::Task<guard::Clerk::Listed> listing = clerk.list({.only_unfinished = true}, page.cursor);
  page = co_await listing;
}

Doubt doubt_of(const guard::Entry& entry) {
  const core::Record& record = entry.found.record;
  return {
      .id = to_hex(as_text(entry.id)),
      .attempt = core::format_attempt(record.attempt),
      .key = std::string(record.key_as_sent),
      .method = std::string(record.method),
      .path = std::string(record.path),
      .started_at = record.started_at,
      .status = record.status,
  };
}

struct Resolving {
  const library::Route& route;
  store::RowId id;
  std::string_view attempt;
  core::Resolution resolution;
  Handled handled{Handled::Result::conflict};
  std::vector<Event> events{};

  net::Task<> run() {
    // A clerk's events are about operations of its own making, so they cannot go to the engine's sink.
    const core::EventSink collect = [this](const core::Event& event) {
      if (std::optional<Event> told = library::public_form(event)) events.push_back(std::move(*told));
    };
    guard::Guard& guard = route.engine.guard();
    guard::Clerk clerk(guard.store(), route.engine.options().timeout, collect, guard.random());
    handled = co_await clerk.read(id);
    if (!handled.entry) co_return;
    guard::Entry entry = *handled.entry;
    handled.result = Handled::Result::conflict;
    if (!entry.found.record.job.empty() || core::format_attempt(entry.found.record.attempt) != attempt) co_return;
    handled = co_await clerk.resolve(route.policy, std::move(entry), resolution);
  }
};

core::Resolution resolution_of(const core::Policy& policy, const std::optional<Response>& response) {
  if (!response) return {};
  library::require(response->status >= 200 && response->status <= 599, "resolve", "a status from 200 to 599");
  return {true, response->status, library::pack_replayed(policy, library::headers_of(response->headers)),
          response->body};
}

}  // namespace

void Store::for_each_doubt(const std::function<void(const Doubt&)>& visit) const {
  guard::Clerk::Listed page{};
  do {
    engine_->run([&] { return list_unfinished(engine_->guard().clerk(), page); });
    if (!page.failure.empty()) throw StoreError(fmt::format("semel: cannot list the store: {}", page.failure));
    for (const guard::Entry& entry : page.entries) {
      if (entry.found.state() == core::Record::State::in_doubt && entry.found.record.job.empty())
        visit(doubt_of(entry));
    }
  } while (!page.cursor.empty());
}

bool Guard::resolve(const Doubt& doubt, const std::optional<Response>& response) const {
  const std::optional<store::RowId> id = core::parse_id(doubt.id);
  library::require(id.has_value(), "resolve", "a doubt with its id of 64 hex digits");
  const library::Route& route = *setup_->route;
  Resolving resolving{route, id.value_or(store::RowId()), doubt.attempt, resolution_of(route.policy, response)};
  route.engine.run([&resolving] { return resolving.run(); });
  route.engine.tell(resolving.events);
  if (resolving.handled.result == Handled::Result::unavailable) {
    throw StoreError(fmt::format("semel: the store did not confirm it: {}. Try again", resolving.handled.cause));
  }
  return resolving.handled.ok();
}

}  // namespace semel
