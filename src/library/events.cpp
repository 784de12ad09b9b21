#include "library/events.hpp"

#include <algorithm>

namespace semel::library {
namespace {

struct Telling {
  core::Event::Kind inner;
  Event::Kind kind;
  std::string_view name;
};

using Inner = core::Event::Kind;
using Outer = Event::Kind;

constexpr auto kTellings = std::to_array<Telling>({
    {Inner::claimed, Outer::claimed, "claimed"},
    {Inner::replayed, Outer::replayed, "replayed"},
    {Inner::in_progress, Outer::in_progress, "in_progress"},
    {Inner::found_in_doubt, Outer::found_in_doubt, "found_in_doubt"},
    {Inner::payload_mismatch, Outer::payload_mismatch, "payload_mismatch"},
    {Inner::caller_mismatch, Outer::caller_mismatch, "caller_mismatch"},
    {Inner::held_back, Outer::held_back, "held_back"},
    {Inner::store_refused, Outer::store_refused, "store_refused"},
    {Inner::passed_unguarded, Outer::passed_unguarded, "passed_unguarded"},
    {Inner::kept, Outer::kept, "kept"},
    {Inner::released, Outer::released, "released"},
    {Inner::put_in_doubt, Outer::put_in_doubt, "put_in_doubt"},
    {Inner::replaced, Outer::replaced, "replaced"},
    {Inner::unconfirmed, Outer::unconfirmed, "unconfirmed"},
    {Inner::storing_later, Outer::storing_later, "storing_later"},
    {Inner::guarded_locally, Outer::guarded_locally, "guarded_locally"},
    {Inner::found_done, Outer::found_done, "found_done"},
    {Inner::found_not_done, Outer::found_not_done, "found_not_done"},
});

}  // namespace

std::optional<Event> public_form(const core::Event& event) {
  const auto* telling = std::ranges::find(kTellings, event.kind, &Telling::inner);
  if (telling == kTellings.end()) return std::nullopt;
  return Event{
      .kind = telling->kind,
      .name = telling->name,
      .route = event.policy.route,
      .key = event.operation.key_as_sent,
      .method = event.operation.method,
      .path = event.operation.path,
      .attempt = event.attempt != nullptr ? core::format_attempt(*event.attempt) : "",
      .status = event.status,
      .cause = std::string(event.cause),
  };
}

void Watched::collect(const core::Event& event) {
  std::optional<Event> told = public_form(event);
  if (told) static_cast<const Watched&>(event.operation).events.push_back(std::move(*told));
}

}  // namespace semel::library
