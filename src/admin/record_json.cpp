#include "admin/record_json.hpp"

#include "admin/filter.hpp"
#include "base/time_text.hpp"
#include "base/utf8.hpp"
#include "core/coding.hpp"

namespace semel::admin {
namespace {

namespace json = boost::json;
using What = core::Note::What;

constexpr size_t kMaxShownBytes = 64 * kKiB;
constexpr size_t kMaxDecodedBytes = 4 * kMiB;
constexpr size_t kRecordMembers = 16;

constexpr auto kWhatNames =
    std::to_array<std::string_view>({"started", "kept", "doubted", "asked", "found-done", "found-not-done"});
constexpr auto kActorNames = std::to_array<std::string_view>({"holder", "reconciler", "operator"});

json::object note_json(const core::Note& note) {
  const bool asked = note.what == What::asked;
  return {{"at", format_time(note.at)},
          {"what", kWhatNames[static_cast<size_t>(note.what)]},
          {"by", kActorNames[static_cast<size_t>(note.by)]},
          {"attempt", core::format_attempt(note.attempt)},
          {"status", or_null(asked ? 0 : note.number)},
          {"times", or_null(asked ? note.number : 0)},
          {"remark", or_null(note.remark)}};
}

/// The whole characters that fit, if they are text.
std::optional<std::string_view> shown_part(std::string_view body) {
  std::string_view part = body.substr(0, kMaxShownBytes);
  const auto ends_inside_character = [&] { return part.size() < body.size() && (body[part.size()] & 0xc0) == 0x80; };
  while (!part.empty() && ends_inside_character()) part.remove_suffix(1);
  return is_text(part) ? std::optional(part) : std::nullopt;
}

json::object response_json(int status, const core::Response& response) {
  std::vector<Header> headers;
  core::unpack_headers(response.headers, headers);
  json::object by_name;
  for (const Header& header : headers) {
    json::value& lines = by_name[header.name];
    if (lines.is_null()) lines.emplace_array();
    lines.get_array().emplace_back(header.is("Set-Cookie") ? "(hidden)" : header.value);
  }

  const std::optional<std::string> decoded = core::undo_codings(headers, response.body, kMaxDecodedBytes);
  const std::string_view body = decoded ? std::string_view(*decoded) : response.body;
  const std::optional<std::string_view> shown = shown_part(body);
  return {{"status", status},
          {"headers", std::move(by_name)},
          {"size", body.size()},
          {"body", shown ? json::value(*shown) : json::value()},
          {"truncated", shown && shown->size() < body.size()}};
}

}  // namespace

json::value or_null(int number) { return number == 0 ? json::value() : json::value(number); }
json::value or_null(std::string_view text) { return text.empty() ? json::value() : json::value(text); }

json::object record_json(const guard::Entry& entry, std::string_view route, std::string_view store) {
  const core::Record& record = entry.found.record;
  json::object out(kRecordMembers);
  out["id"] = to_hex(as_text(entry.id));
  out["key"] = record.key_as_sent;
  out["state"] = kStateNames[static_cast<size_t>(entry.found.state())];
  out["route"] = route;
  out["method"] = record.method;
  out["path"] = record.path;
  out["attempt"] = core::format_attempt(record.attempt);
  out["started_at"] = format_time(record.started_at);
  out["updated_at"] = format_time(entry.row->written_at);
  out["expires_at"] = format_time(entry.row->expires_at);
  out["doubted_at"] = nullptr;
  out["status"] = or_null(record.status);
  out["cause"] = nullptr;
  out["trace_id"] = record.trace ? json::value(to_hex(as_text(record.trace->id))) : json::value();
  out["store"] = store;
  out["job"] = nullptr;
  if (const std::optional<core::Job> job = core::decode_job(record.job)) {
    out["job"] = {{"status", core::name_of(job->status())}, {"saga", or_null(job->plan.saga)}};
    if (!job->ended) out["expires_at"] = nullptr;
  }
  for (const core::Note& note : core::history(entry.found)) {
    if (note.what != What::doubted || note.attempt != record.attempt) continue;
    out["doubted_at"] = format_time(note.at);
    out["cause"] = or_null(note.remark);
  }
  return out;
}

void add_details(const core::Found& found, json::object& record) {
  json::array& history = record["history"].emplace_array();
  for (const core::Note& note : core::history(found)) history.emplace_back(note_json(note));
  record["response"] = nullptr;
  if (found.record.response) record["response"] = response_json(found.record.status, *found.record.response);
}

}  // namespace semel::admin
