#include "cli/operate/given_response.hpp"

#include <boost/json/parse.hpp>

#include "admin/call.hpp"
#include "base/base64.hpp"
#include "base/utf8.hpp"
#include "cli/operate/terminal.hpp"

namespace semel::cli {
namespace {

namespace json = boost::json;

std::string_view media_type_of(std::string_view body) {
  json::parse_options deep;
  deep.max_depth = 512;
  json::error_code error;
  json::parse(body, error, {}, deep);
  if (!error) return "application/json";
  return is_text(body) ? "text/plain; charset=utf-8" : "application/octet-stream";
}

}  // namespace

json::object given_response(int status, const std::optional<std::string>& body_file,
                            const std::vector<std::string>& header_lines) {
  const std::string body = body_file ? read_whole_file(*body_file, admin::kMaxBodyBytes / 4 * 3) : "";
  json::object headers;
  bool has_type = false;
  for (std::string_view line : header_lines) {
    if (line.find(':') == std::string_view::npos) throw Stop("--header takes 'Name: value'", kUsageError);
    const std::string_view name = cut(line, ':');
    has_type = has_type || iequals(name, "Content-Type");
    json::value& lines = headers[name];
    if (lines.is_null()) lines.emplace_array();
    lines.get_array().emplace_back(trim(line));
  }
  if (!has_type && !body.empty()) headers["Content-Type"] = media_type_of(body);
  return {{"status", status}, {"headers", std::move(headers)}, {"body_base64", to_base64(body)}};
}

}  // namespace semel::cli
