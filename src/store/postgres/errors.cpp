#include "store/postgres/errors.hpp"

#include <array>

#include "base/text.hpp"

namespace semel::store::postgres {
namespace {

constexpr auto kSignsOfMistakes = std::to_array<std::string_view>({
    // The server: wrong password, no such role or no rule in pg_hba.conf, no such database, no right to connect.
    " 28P01: ",
    " 28000: ",
    " 3D000: ",
    " 42501: ",
    // PgBouncer, which has one SQLSTATE for everything.
    "authentication failed",
    "no such database",
    "no such user",
    // libpq itself.
    "no password supplied",
    "certificate verify failed",
    "does not match host name",
    "root certificate file",
    "but SSL was required",
});

std::string field_of(const PGresult* result, int field) {
  const char* text = PQresultErrorField(result, field);
  return text != nullptr ? text : "";
}

}  // namespace

std::string message_of(const PGconn* connection) {
  std::string message;
  for_each_item(PQerrorMessage(connection), '\n', [&](std::string_view line) {
    if (line.starts_with("LOCATION:") || message.find(line) != std::string::npos) return;
    message.append(message.empty() ? "" : " ").append(line);
  });
  return message;
}

Failure login_failure(const PGconn* connection) {
  const std::string message = message_of(connection);
  const bool is_mistake = message.starts_with("invalid ") || std::ranges::any_of(kSignsOfMistakes, [&](auto sign) {
                            return message.find(sign) != std::string::npos;
                          });
  return {is_mistake ? Failure::Kind::misconfigured : Failure::Kind::refused, message};
}

Failure statement_failure(const PGresult* result, bool is_commit) {
  // Only the primary message: the detail can quote a row.
  Failure failure{Failure::Kind::refused, field_of(result, PG_DIAG_MESSAGE_PRIMARY),
                  field_of(result, PG_DIAG_SQLSTATE)};
  if (failure.message.empty()) failure.message = "the connection was closed";
  // The server reports in order, so its error before the commit rules the commit out. libpq's errors have no code, and
  // a pooler's are of class 08: they can take the place of answers that were lost.
  if (is_commit || failure.code.empty() || failure.code.starts_with("08")) failure.kind = Failure::Kind::lost;
  return failure;
}

}  // namespace semel::store::postgres
