#include "store/postgres/listing.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "store/postgres/columns.hpp"
#include "store/postgres/schema.hpp"
#include "store/remote.hpp"

namespace semel::store::postgres {
namespace {

/// Rows that are not selected count towards the page, so that no number of them makes it slow. With no rows at all, one
/// row of nulls still tells the time. A page never ends between two namespaces' rows of one id, which a cursor cannot
/// tell apart.
constexpr std::string_view kListPage = R"sql(
SELECT now(), timestamptz_send(created_at), id, revision, updated_at, expires_at, unfinished,
  CASE WHEN selected THEN record END, CASE WHEN selected THEN response END
FROM (VALUES (1)) one LEFT JOIN (
  SELECT *, row_number() OVER so_far AS number, sum(size) OVER so_far - size AS bytes_before
  FROM idempotent_inbox,
    LATERAL (SELECT namespace = $1 AND expires_at > now() AND (unfinished OR NOT $2) AS selected) choice,
    LATERAL (SELECT selected::integer * (octet_length(record) + coalesce(octet_length(response), 0)) AS size) weight
  WHERE {0} WINDOW so_far AS (ORDER BY {1} ROWS UNBOUNDED PRECEDING)
  ORDER BY {1} FETCH FIRST ($3::integer) ROWS WITH TIES
) page ON bytes_before < $4::integer ORDER BY number)sql";

// The columns of its result.
constexpr int kNow = 0;
constexpr int kCreatedAt = 1;
constexpr int kId = 2;
constexpr int kRow = 3;
constexpr int kRecord = 7;

constexpr size_t kTimeBytes = 8;

constexpr const char* kFindDue = R"sql(
SELECT id FROM idempotent_inbox WHERE namespace = $1 AND due_at <= now() ORDER BY due_at LIMIT $2::integer)sql";

constexpr const char* kCountWork = "SELECT count(*) FROM idempotent_inbox WHERE namespace = $1 AND due_at IS NOT NULL";

std::string_view cause_of(const Failure& failure) {
  return failure.kind == Failure::Kind::silent ? RemoteStore::kTooSlow : RemoteStore::kUnreachable;
}

Page read_page(const Rows& rows) {
  Page page{.now = rows.at(0, kNow).time()};
  size_t bytes = 0;
  std::string last;
  for (int row = 0; row < rows.size(); ++row) {
    const std::string_view id = rows.at(row, kId).bytes();
    last = to_hex(rows.at(row, kCreatedAt).bytes()) + to_hex(id);
    if (rows.at(row, kRecord).is_null()) continue;
    Page::Item& item = page.items.emplace_back(Page::Item{{}, read_row(rows, row, kRow)});
    id.copy(item.id.data(), item.id.size());
    page.item_cursors.push_back(last);
    bytes += item.row->value.size();
  }
  if (std::cmp_greater_equal(rows.size(), Page::kRows) || bytes >= Page::kBytes) page.cursor = last;
  return page;
}

}  // namespace

std::optional<Position> read_cursor(std::string_view cursor) {
  if (cursor.empty()) return Position{timestamptz(Time()), ""};
  const std::optional<std::string> bytes = from_hex(cursor);
  if (!bytes || bytes->size() != kTimeBytes + sizeof(RowId)) return std::nullopt;
  return Position{bytes->substr(0, kTimeBytes), bytes->substr(kTimeBytes)};
}

net::Task<Page> list_page(Connection& connection, std::string_view space, const Selection& selection,
                          const Position& after, Duration patience) {
  static const std::string by_id = fmt::format(kListPage, "id > $5 AND id BETWEEN $6 AND $7", "id");
  static const std::string by_age =
      fmt::format(kListPage, "unfinished AND (created_at, id) > ($6, $5)", "created_at, id");

  Statement page{
      by_id.c_str(),
      {std::string(space), boolean(selection.only_unfinished), integer(Page::kRows), integer(Page::kBytes), after.id}};
  if (selection.only_unfinished && selection.prefix.empty()) {
    page.sql = by_age.c_str();
    page.parameters.emplace_back(after.created_at);
  } else {
    page.parameters.emplace_back(selection.prefix);
    page.parameters.emplace_back(selection.prefix + std::string(sizeof(RowId), '\xff'));
  }
  const std::array statements{insist_on_indexes(), std::move(page)};
  const Result result = co_await connection.transact(statements, patience);
  if (!result.failure) co_return read_page(result.rows);
  co_return Page{.failure = cause_of(*result.failure)};
}

net::Task<Work> find_work(Connection& connection, std::string_view space, size_t most, Duration patience) {
  std::array statements{insist_on_indexes(), Statement{most == 0 ? kCountWork : kFindDue, {std::string(space)}}};
  if (most != 0) statements.back().parameters.emplace_back(integer(static_cast<int32_t>(most)));
  const Result result = co_await connection.transact(statements, patience);
  if (result.failure) co_return Work{.failure = cause_of(*result.failure)};
  if (most == 0) co_return Work{.total = static_cast<size_t>(result.rows.at(0, 0).number())};
  Work work;
  for (int row = 0; row < result.rows.size(); ++row)
    work.due.push_back(Unpacker(result.rows.at(row, 0).bytes()).bytes<sizeof(RowId)>());
  co_return work;
}

}  // namespace semel::store::postgres
