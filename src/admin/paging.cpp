#include "admin/paging.hpp"

#include <fmt/core.h>

namespace semel::admin {
namespace {

namespace json = boost::json;

constexpr size_t kDefaultLimit = 100;
constexpr size_t kMaxLimit = 1000;
/// A filter that admits few rows must not keep its caller waiting for all the others to be read.
constexpr Duration kTimeForPage = 250ms;

/// Written as the two with a dot between them.
struct Cursor {
  /// Counts through the selections of one store after another.
  size_t part = 0;
  std::string in_store{};
};

std::optional<size_t> read_limit(const Query& query) {
  const auto given = query.find("limit");
  const size_t limit = given == query.end() ? kDefaultLimit : parse_number<size_t>(given->second).value_or(0);
  return limit >= 1 && limit <= kMaxLimit ? std::optional(limit) : std::nullopt;
}

Cursor read_cursor(const Query& query) {
  const auto given = query.find("cursor");
  if (given == query.end()) return {};
  std::string_view rest = given->second;
  const size_t part = parse_number<size_t>(cut(rest, '.')).value_or(SIZE_MAX);
  return {part, std::string(rest)};
}

Answer bad_cursor() { return problem(400, "cursor must be the next_cursor of the page before, with the same filters"); }

/// Adds items up to the limit, and returns the store's cursor for what follows them.
std::string take_items(guard::Clerk::Listed& listed, const jobs::Office::Desk& desk, const Describe& describe,
                       size_t limit, json::array& items) {
  const bool by_id = listed.entry_cursors.empty();
  if (by_id) std::ranges::sort(listed.entries, {}, [](const guard::Entry& entry) { return as_text(entry.id); });
  for (size_t at = 0; at < listed.entries.size(); ++at) {
    const guard::Entry& entry = listed.entries[at];
    if (std::optional<json::object> item = describe(entry, desk)) items.emplace_back(std::move(*item));
    if (items.size() >= limit && !listed.scattered && at + 1 < listed.entries.size()) {
      return by_id ? to_hex(as_text(entry.id)) : listed.entry_cursors[at];
    }
  }
  return listed.cursor;
}

}  // namespace

net::Task<Answer> list_page(const jobs::Office& office, const Query& query, std::vector<store::Selection> selections,
                            Describe describe) {
  const std::optional<size_t> limit = read_limit(query);
  if (!limit) co_return problem(400, fmt::format("limit must be a number from 1 to {}", kMaxLimit));
  const size_t parts = office.desks.size() * selections.size();
  Cursor cursor = read_cursor(query);
  if (cursor.part >= parts) co_return bad_cursor();

  json::array items;
  // Two addresses may lead to one store.
  bool may_repeat = office.desks.size() > 1;
  const net::Deadline enough_at = net::after(kTimeForPage);
  do {
    const jobs::Office::Desk& desk = office.desks[cursor.part / selections.size()];
    guard::Clerk::Listed listed =
        co_await desk.clerk().list(selections[cursor.part % selections.size()], cursor.in_store);
    if (listed.failure == store::kBadCursor) co_return bad_cursor();
    if (!listed.failure.empty()) co_return problem(503, store_failure(desk, listed.failure));
    may_repeat = may_repeat || listed.scattered;
    cursor.in_store = take_items(listed, desk, describe, *limit, items);
    if (cursor.in_store.empty()) ++cursor.part;
    co_await net::yield();
  } while (cursor.part < parts && items.size() < *limit && net::Clock::now() < enough_at);

  json::object page;
  page["items"] = std::move(items);
  page["next_cursor"] = nullptr;
  if (cursor.part < parts) page["next_cursor"] = fmt::format("{}.{}", cursor.part, cursor.in_store);
  page["may_repeat"] = may_repeat;
  co_return json_answer(std::move(page));
}

std::string store_failure(const jobs::Office::Desk& desk, std::string_view cause) {
  return fmt::format("the store {} failed: {}", desk.name, cause);
}

}  // namespace semel::admin
