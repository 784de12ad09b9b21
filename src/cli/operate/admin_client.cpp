#include "cli/operate/admin_client.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <fmt/core.h>

#include "cli/operate/terminal.hpp"
#include "config/addresses.hpp"
#include "config/admin_token.hpp"
#include "http/fetch.hpp"

namespace semel::cli {
namespace {

namespace json = boost::json;

constexpr Duration kAnswerTimeout = 2min;
constexpr size_t kMaxAnswerBytes = 256 * kMiB;

std::string value_in(const config::Strings& strings, std::string_view name) {
  const auto found = strings.find(name);
  return found == strings.end() ? "" : found->second;
}

net::HostPort admin_address(const config::Sources& sources) {
  config::Value given{.place = "--admin", .name = "", .written = value_in(sources.flags, "admin")};
  if (!sources.flags.contains("admin")) {
    given = {.place = "SEMEL_ADMIN", .name = "", .written = value_in(sources.environment, "SEMEL_ADMIN")};
    if (given.written.empty()) return config::Settings().admin;
  }
  // As the gateway's log gives it.
  if (constexpr std::string_view kScheme = "http://"; given.written.starts_with(kScheme)) {
    given.written.erase(0, kScheme.size());
  }
  return config::read_listener(given);
}

admin::Access find_access(const config::Sources& sources) {
  const net::HostPort address = admin_address(sources);
  if (std::optional<std::string> token = config::admin_token(sources.environment)) return {address, *token};
  if (auto access = admin::find_token_file(address, value_in(sources.environment, "HOME"))) return *access;
  throw Stop(
      fmt::format("this user runs no gateway here that has made a token for {}. Check --admin, and run this as the "
                  "gateway's user; or set SEMEL_ADMIN_TOKEN as it is set for the gateway",
                  address.text()));
}

}  // namespace

AdminClient::AdminClient(const config::Sources& sources) : access_(find_access(sources)) {}

json::object AdminClient::get(const std::string& path, const config::Strings& query) {
  std::string target = path;
  for (char mark = '?'; const auto& [name, value] : query) {
    target += std::exchange(mark, '&') + name + '=' + percent_encoded(value);
  }
  return call("GET", target, "");
}

json::object AdminClient::post(const std::string& path, const json::object& body) {
  return call("POST", path, json::serialize(body));
}

json::object AdminClient::call(std::string_view method, const std::string& target, std::string_view body) {
  const std::string bearer = "Bearer " + access_.token;
  const http::Url url{access_.server, false, target};
  const http::Ask ask{method, {{"Authorization", bearer}, {"Content-Type", "application/json"}}, body, kMaxAnswerBytes};
  const http::Fetched fetched = loop_.run(http::fetch(client_, url, ask, net::after(kAnswerTimeout)));

  const std::string place = access_.server.text();
  if (fetched.status == 0) {
    throw Stop(fmt::format("no answer from the admin listener at {}: {}{}", place, fetched.failure,
                           method == "GET" ? "" : ". The change may have been made all the same"));
  }
  if (fetched.status == 401)
    throw Stop(fmt::format("{} refuses the token. Check SEMEL_ADMIN_TOKEN and --admin", place));
  json::error_code error;
  json::value answer = json::parse(fetched.body, error);
  const std::string detail = answer.is_object() ? text_of(answer.get_object(), "detail") : "";
  if (fetched.status == 200 && answer.is_object()) return std::move(answer.get_object());
  if (detail.empty())
    throw Stop(fmt::format("{} is not Semel's admin listener: it answered {}", place, fetched.status));
  if (fetched.status == 404 || fetched.status == 409) {
    throw Stop(method == "GET" ? detail : "nothing was changed: " + detail, kNotDone);
  }
  throw Stop(detail, fetched.status == 400 ? kUsageError : 1);
}

std::string percent_encoded(std::string_view text) { return boost::urls::encode(text, boost::urls::unreserved_chars); }

std::string text_of(const json::object& object, std::string_view name) {
  const json::value* member = object.if_contains(name);
  if (member == nullptr || member->is_null()) return "";
  return member->is_string() ? std::string(member->get_string()) : json::serialize(*member);
}

std::string json_line(const json::value& value) { return printable(json::serialize(value)); }

}  // namespace semel::cli
