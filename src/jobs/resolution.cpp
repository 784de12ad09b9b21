#include "jobs/resolution.hpp"

#include "base/base64.hpp"
#include "http/message.hpp"

namespace semel::jobs {
namespace {

namespace json = boost::json;

/// A null counts as left out.
const json::value* member(const json::value& parent, std::string_view name) {
  const json::value* found = parent.is_object() ? parent.get_object().if_contains(name) : nullptr;
  return found != nullptr && !found->is_null() ? found : nullptr;
}

bool add_header(std::string& packed, std::string_view name, const json::value& value) {
  if (!is_token(name) || !value.is_string() || !http::is_header_value(value.get_string())) return false;
  core::pack_header(packed, {name, trim(value.get_string())});
  return true;
}

std::string_view read_headers(const json::value& headers, bool body_is_text, std::string& packed) {
  if (!headers.is_object()) return "response.headers must be an object";
  for (const auto& [name, value] : headers.get_object()) {
    // Text cannot be compressed bytes, whatever the original was.
    if (http::is_hop_by_hop(name) || (body_is_text && iequals(name, "Content-Encoding"))) continue;
    const auto add = [&, own_name = name](const json::value& line) { return add_header(packed, own_name, line); };
    if (!(value.is_array() ? std::ranges::all_of(value.get_array(), add) : add(value))) {
      return "each of response.headers must be a header's name with one line of text, or a list of them";
    }
  }
  return packed.size() > http::kMaxHeadBytes ? "response.headers are larger than 64 KiB" : "";
}

}  // namespace

std::string_view read_response(const json::value& response, core::Resolution& resolution) {
  const json::value* status = member(response, "status");
  if (status == nullptr || !status->is_int64() || status->get_int64() < 200 || status->get_int64() > 599) {
    return "response.status must be a number from 200 to 599, with no quotes or decimal point";
  }
  resolution.status = static_cast<int>(status->get_int64());

  const json::value* text = member(response, "body");
  const json::value* coded = member(response, "body_base64");
  if (text != nullptr && coded != nullptr) return "give response.body or response.body_base64, and not both";
  if (text != nullptr && !text->is_string()) return "response.body must be a string. JSON goes into it as text";
  if (text != nullptr) resolution.body = text->get_string();
  if (coded != nullptr) {
    std::optional<std::string> bytes = coded->is_string() ? from_base64(coded->get_string()) : std::nullopt;
    if (!bytes) return "response.body_base64 is not base64";
    resolution.body = std::move(*bytes);
  }
  if (!http::status_has_body(resolution.status)) resolution.body.clear();

  const json::value* headers = member(response, "headers");
  return headers == nullptr ? "" : read_headers(*headers, coded == nullptr, resolution.headers);
}

ReadResolution read_resolution(const json::value& said) {
  const json::value* outcome = member(said, "outcome");
  const json::value* response = member(said, "response");
  if (outcome == nullptr || (*outcome != "done" && *outcome != "not_done")) {
    return {.mistake = R"(outcome must be "done" or "not_done")"};
  }
  ReadResolution read{{.done = *outcome == "done"}};
  if (!read.resolution.done) return read;
  read.mistake = response == nullptr ? R"("done" needs a response)" : read_response(*response, read.resolution);
  return read;
}

}  // namespace semel::jobs
