#include "store/postgres/listing.hpp"

#include "base/text.hpp"
#include "store/postgres/columns.hpp"
#include "store/postgres/schema.hpp"
#include "store/remote.hpp"

namespace semel::store::postgres {
namespace {

/// Expired rows count towards the page, so that a backlog of them cannot make it slow. With no rows at all, one row of
/// nulls still tells the time.
constexpr const char* kListPage = R"sql(
SELECT now(), id, revision, updated_at, expires_at, unfinished, record, response
FROM (VALUES (1)) one LEFT JOIN (
  SELECT *, sum(octet_length(record) + coalesce(octet_length(response), 0))
    OVER (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
  FROM idempotent_inbox
  WHERE namespace = $1 AND id > $2 AND id BETWEEN $3 AND $4 AND (unfinished OR NOT $5)
  ORDER BY id LIMIT $6::integer
) page ON coalesce(bytes_before, 0) < $7::integer)sql";

constexpr const char* kFindDue = R"sql(
SELECT id FROM idempotent_inbox WHERE namespace = $1 AND due_at <= now() ORDER BY due_at LIMIT $2::integer)sql";

constexpr const char* kCountWork = "SELECT count(*) FROM idempotent_inbox WHERE namespace = $1 AND due_at IS NOT NULL";

std::string_view cause_of(const Failure& failure) {
  return failure.kind == Failure::Kind::silent ? RemoteStore::kTooSlow : RemoteStore::kUnreachable;
}

Page read_page(const Rows& rows) {
  Page page{.now = rows.at(0, 0).time()};
  size_t bytes = 0;
  std::string_view last;
  for (int row = 0; row < rows.size() && !rows.at(row, 1).is_null(); ++row) {
    const std::string_view id = rows.at(row, 1).bytes();
    Page::Item item{{}, read_row(rows, row, 2)};
    id.copy(item.id.data(), item.id.size());
    bytes += item.row->value.size();
    last = std::max(last, id);
    if (item.row->expires_at > page.now) page.items.push_back(std::move(item));
  }
  if (std::cmp_equal(rows.size(), Page::kRows) || bytes >= Page::kBytes) page.cursor = to_hex(last);
  return page;
}

}  // namespace

net::Task<Page> list_page(Connection& connection, std::string_view space, const Selection& selection,
                          std::string_view after, Duration patience) {
  const std::string highest = selection.prefix + std::string(sizeof(RowId), '\xff');
  const std::array statements{
      insist_on_indexes(),
      Statement{kListPage,
                {std::string(space), std::string(after), selection.prefix, highest, boolean(selection.only_unfinished),
                 integer(Page::kRows), integer(Page::kBytes)}},
  };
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
