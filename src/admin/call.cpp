#include "admin/call.hpp"

#include <boost/json/parse.hpp>
#include <boost/url/parse.hpp>

namespace semel::admin {
namespace {

bool read_query(std::string_view text, Query& query) {
  // In Boost 1.81, `parse_query` reads past the end of its text.
  const std::string target = "/?" + std::string(text);
  const auto url = boost::urls::parse_origin_form(target);
  if (!url) return false;
  boost::urls::encoding_opts as_in_forms;
  as_in_forms.space_as_plus = true;
  bool each_once = true;
  for (const auto& each : url->encoded_params()) {
    if (each.value.empty()) continue;
    each_once = each_once && query.emplace(each.key.decode(as_in_forms), each.value.decode(as_in_forms)).second;
  }
  return each_once;
}

Answer body_too_large() { return problem(413, "the body is larger than 32 MiB"); }

}  // namespace

net::Task<std::optional<Answer>> read_call(http::Exchange& exchange, Call& call) {
  const http::Request& request = exchange.request();
  if (!read_query(request.query(), call.query)) {
    co_return problem(400, "the query must be percent-encoded, and name each parameter once");
  }
  if (request.method != "POST") co_return std::nullopt;

  // No HTML form can send this type.
  if (!iequals(trim(before(find_header(request.headers, "Content-Type").value_or(""), ';')), "application/json")) {
    co_return problem(415, "send a JSON object, with Content-Type: application/json");
  }
  if (request.content_length.value_or(0) > kMaxBodyBytes) co_return body_too_large();
  std::string text;
  const net::Deadline deadline = net::after(exchange.patience());
  while (!exchange.connection().body_done()) {
    const http::Piece piece = co_await exchange.read_body(deadline);
    if (piece.error) co_return problem(400, piece.error.cause);
    if (text.size() + piece.bytes.size() > kMaxBodyBytes) co_return body_too_large();
    text += piece.bytes;
  }

  boost::json::error_code error;
  boost::json::value body = boost::json::parse(text, error);
  if (!body.is_object()) co_return problem(400, "the body must be a JSON object");
  call.body = std::move(body.get_object());
  co_return std::nullopt;
}

}  // namespace semel::admin
