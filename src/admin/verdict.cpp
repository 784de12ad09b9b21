#include "admin/verdict.hpp"

#include <fmt/format.h>

#include "core/key.hpp"
#include "jobs/resolution.hpp"

namespace semel::admin {
namespace {

namespace json = boost::json;

constexpr size_t kMaxNoteBytes = 1000;

const json::value* unless_null(const json::object& given, std::string_view name) {
  const json::value* value = given.if_contains(name);
  return value == nullptr || value->is_null() ? nullptr : value;
}

std::string check_response_members(const json::object& response) {
  const std::string mistake = check_members(response, {"status", "headers", "body", "body_base64"});
  return mistake.empty() ? "" : "response: " + mistake;
}

}  // namespace

std::string check_members(const json::object& given, std::initializer_list<std::string_view> known) {
  const auto is_known = [&](const auto& member) {
    return std::ranges::find(known, std::string_view(member.key())) != known.end();
  };
  if (std::ranges::all_of(given, is_known)) return "";
  return fmt::format("it has a member that is none of: {}", fmt::join(known, ", "));
}

std::string read_attempt_and_note(const json::object& given, Verdict& verdict) {
  if (const json::value* attempt = unless_null(given, "attempt")) {
    if (!attempt->is_string() || !core::is_uuid(attempt->get_string())) {
      return "attempt must be a UUID, as the API got it in Idempotency-Attempt";
    }
    verdict.attempt = lower(attempt->get_string());
  }
  if (const json::value* note = unless_null(given, "note")) {
    if (!note->is_string() || note->get_string().size() > kMaxNoteBytes) {
      return fmt::format("note must be text of at most {} bytes", kMaxNoteBytes);
    }
    verdict.resolution.remark = note->get_string();
  }
  return "";
}

std::string read_response(const json::value& response, core::Resolution& resolution) {
  const std::string_view mistake = jobs::read_response(response, resolution);
  return mistake.empty() ? check_response_members(response.get_object()) : std::string(mistake);
}

std::string read_verdict(const json::object& given, Verdict& verdict) {
  jobs::ReadResolution read = jobs::read_resolution(given);
  if (!read.mistake.empty()) return std::string(read.mistake);
  verdict.resolution = std::move(read.resolution);
  if (const json::value* response = unless_null(given, "response")) {
    if (!verdict.resolution.done) return R"(what was "not_done" has no response)";
    if (std::string mistake = check_response_members(response->get_object()); !mistake.empty()) return mistake;
  }
  return read_attempt_and_note(given, verdict);
}

}  // namespace semel::admin
