#include "admin/filter.hpp"

#include <fmt/format.h>

#include "base/parse_time.hpp"
#include "core/key.hpp"

namespace semel::admin {
namespace {

using State = core::Record::State;

constexpr size_t kShortestIdPrefix = 8;

std::string read_state(std::string_view value, Filter& filter) {
  for (const State state : {State::running, State::done, State::in_doubt}) {
    if (value == kStateNames[static_cast<size_t>(state)]) filter.state = state;
  }
  return filter.state ? "" : "state must be running, done or in-doubt";
}

std::string read_key(std::string_view value, std::string_view space, Filter& filter) {
  for (const std::string& key : core::canonical_keys(value)) {
    filter.prefixes.push_back(to_hex(as_text(core::key_prefix(space, key))));
  }
  return filter.prefixes.empty() ? "key must be 1 to 255 printable ASCII characters" : "";
}

std::string read_id_prefix(std::string_view value, Filter& filter) {
  filter.prefixes = {lower(value)};
  filter.by_id = true;
  const bool fits = value.size() >= kShortestIdPrefix && value.size() <= 2 * sizeof(store::RowId);
  return fits && std::ranges::all_of(value, is_hex) ? "" : "an id is 64 hex digits, or at least the first 8 of them";
}

std::string read_route(const std::string& value, const std::vector<std::string>& routes, Filter& filter) {
  filter.route = value;
  if (std::ranges::find(routes, value) != routes.end()) return "";
  return fmt::format("route must be one of: {}", fmt::join(routes, ", "));
}

std::string read_bound(std::string_view name, std::string_view value, Filter& filter) {
  const std::optional<TimeSpan> span = parse_time(value);
  if (!span) return fmt::format("{} must be a time such as 2027-01-03T14:05:00Z, or a date", name);
  if (name == "since") filter.since = span->first;
  if (name == "until") filter.until = span->last;
  return filter.since <= filter.until ? "" : "since is later than until";
}

std::string read_status(std::string_view value, Filter& filter) {
  filter.status = parse_number<int>(value).value_or(0);
  return *filter.status >= 200 && *filter.status <= 999 ? "" : "status must be a number such as 500";
}

std::string read_parameter(std::string_view name, const std::string& value, const jobs::Office& office,
                           Filter& filter) {
  if (name == "state") return read_state(value, filter);
  if (name == "key") return read_key(value, office.space, filter);
  if (name == "id") return read_id_prefix(value, filter);
  if (name == "route") return read_route(value, office.route_names, filter);
  if (name == "since" || name == "until") return read_bound(name, value, filter);
  if (name == "status") return read_status(value, filter);
  if (name == "limit" || name == "cursor") return "";
  return "the parameters are state, key, id, route, since, until, status, limit and cursor";
}

}  // namespace

std::vector<store::Selection> Filter::selections() const {
  const bool only_unfinished = state && state != State::done;
  if (prefixes.empty()) return {{"", only_unfinished}};
  std::vector<store::Selection> all;
  all.reserve(prefixes.size());
  for (const std::string& hex : prefixes) {
    all.push_back({from_hex(hex.substr(0, hex.size() / 2 * 2)).value_or(""), only_unfinished});
  }
  return all;
}

bool Filter::admits(const guard::Entry& entry, std::string_view its_route) const {
  const core::Record& record = entry.found.record;
  const State its_state = entry.found.state();
  if (by_id && !to_hex(as_text(entry.id)).starts_with(prefixes.front())) return false;
  return (state ? its_state == state : by_id || its_state != State::released) &&
         (route.empty() || route == its_route) && since <= record.started_at && record.started_at <= until &&
         (!status || status == record.status);
}

std::string read_filter(const Query& query, const jobs::Office& office, Filter& filter) {
  if (query.contains("key") && query.contains("id")) return "give key or id, and not both";
  for (const auto& [name, value] : query) {
    std::string mistake = read_parameter(name, value, office, filter);
    if (!mistake.empty()) return mistake;
  }
  return "";
}

}  // namespace semel::admin
