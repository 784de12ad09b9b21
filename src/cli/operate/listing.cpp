#include "cli/operate/listing.hpp"

#include <boost/unordered/unordered_flat_set.hpp>
#include <fmt/core.h>

#include "base/parse_time.hpp"
#include "base/time_text.hpp"
#include "cli/operate/terminal.hpp"
#include "config/value.hpp"
#include "core/id_text.hpp"
#include "core/sha256.hpp"

namespace semel::cli {
namespace {

namespace json = boost::json;

constexpr size_t kShortIdDigits = 12;
/// A table up to this long is printed at once, and so in order and with even columns.
constexpr size_t kRowsAtOnce = 2000;
constexpr size_t kMostCandidatesShown = 20;

/// An age is fixed here, so that it does not move from page to page.
void fix_time(config::Strings& filters, const std::string& name) {
  const auto given = filters.find(name);
  if (given == filters.end() || parse_time(given->second)) return;
  try {
    const Duration age = config::Value{.place = "", .name = "", .written = given->second}.duration(0ms);
    given->second = format_time(std::max(Time(), net::system_time() - age));
  } catch (const config::Invalid&) {
    throw Stop(fmt::format("--{} takes a time with its zone, such as 2027-01-03T14:05:00Z; a date, such as 2027-01-03; "
                           "or an age, such as 90m, 2h or 7d",
                           name),
               kUsageError);
  }
}

core::ShortDigest identity_of(const json::object& item) {
  core::Sha256 hash;
  hash.field(text_of(item, "id"));
  hash.field(text_of(item, "attempt"));
  return hash.finish_short();
}

}  // namespace

void for_each_page(AdminClient& client, const std::string& path, config::Strings filters,
                   const std::function<void(json::array& items)>& visit) {
  for (const auto& [name, value] : filters) {
    // The API would take it for no filter, and an unset shell variable would select everything.
    if (value.empty()) throw Stop(fmt::format("the {} is empty", name), kUsageError);
  }
  fix_time(filters, "since");
  fix_time(filters, "until");
  filters["limit"] = "1000";
  boost::unordered_flat_set<core::ShortDigest> seen;
  do {
    json::object page = client.get(path, filters);
    if (!page["items"].is_array()) throw Stop(client.access().server.text() + " is not Semel's admin listener");
    json::array& items = page["items"].get_array();
    if (page["may_repeat"] == true) {
      const auto came_before = [&](const json::value& item) {
        return !seen.insert(identity_of(item.as_object())).second;
      };
      items.erase(std::ranges::remove_if(items, came_before).begin(), items.end());
    }
    visit(items);
    filters["cursor"] = text_of(page, "next_cursor");
  } while (!filters["cursor"].empty());
}

void print_table(AdminClient& client, const std::string& path, const config::Strings& filters, const Columns& columns) {
  Table table;
  table.add(columns.titles);
  Progress progress("Found", 0);
  std::multimap<std::string, Table::Row> by_start;
  const auto print_rows = [&] {
    for (auto& [start, row] : by_start) table.add(std::move(row));
    by_start.clear();
    progress.wipe();
    print_out(table.take_text());
  };
  size_t count = 0;
  for_each_page(client, path, filters, [&](const json::array& items) {
    for (const json::value& item : items) {
      by_start.emplace(text_of(item.as_object(), "started_at"), columns.cells(item.as_object()));
    }
    if (by_start.size() >= kRowsAtOnce) print_rows();
    progress.show(count += items.size());
  });
  if (count > 0) print_rows();
  progress.wipe();
  if (count == 0) remark("None found.");
}

void print_json_array(AdminClient& client, const std::string& path, const config::Strings& filters) {
  Progress progress("Found", 0);
  size_t count = 0;
  for_each_page(client, path, filters, [&](const json::array& items) {
    std::string text;
    for (const json::value& item : items) text += (count++ == 0 ? "[\n" : ",\n") + json_line(item);
    progress.wipe();
    print_out(text);
    // On a terminal it would wipe the last item, whose line is not ended yet.
    if (count == 0 || isatty(STDOUT_FILENO) == 0) progress.show(count);
  });
  progress.wipe();
  print_out(count == 0 ? "[]\n" : "\n]\n");
}

std::string short_id(const std::string& id) { return id.substr(0, kShortIdDigits); }

std::string short_time(const std::string& time) { return time.empty() ? "" : std::string(before(time, '.')) + 'Z'; }

std::string complete_id(AdminClient& client, const std::string& path, const std::string& given) {
  if (core::parse_id(given)) return given;
  std::map<std::string, std::string> candidates;
  for_each_page(client, path, {{"id", given}}, [&](const json::array& items) {
    for (const json::value& each : items) {
      const json::object& item = each.as_object();
      if (candidates.size() < kMostCandidatesShown) {
        candidates[text_of(item, "id")] =
            fmt::format("{}  {} {}", text_of(item, item.contains("state") ? "state" : "status"),
                        text_of(item, "method"), text_of(item, "path"));
      }
    }
  });
  if (candidates.size() == 1) return candidates.begin()->first;
  if (candidates.empty()) throw Stop("no id begins with " + given, kNotDone);
  for (const auto& [id, description] : candidates) remark(fmt::format("{}  {}", id, description));
  throw Stop(fmt::format("several ids begin with {}. Give the whole one", given), kUsageError);
}

}  // namespace semel::cli
