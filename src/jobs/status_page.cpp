#include "jobs/status_page.hpp"

#include <boost/json/parse.hpp>

#include "core/decisions.hpp"
#include "jobs/resolution.hpp"

namespace semel::jobs {

core::Heard heard_on_status_page(std::string_view page) {
  namespace json = boost::json;
  json::error_code error;
  json::value said = json::parse(page, error);
  json::object* members = said.if_object();
  if (members == nullptr || !members->contains("status"))
    return {core::Heard::Kind::unknown, "its status page cannot be read"};
  const json::value status = members->at("status");
  if (status != "completed" && status != "failed") return {.kind = core::Heard::Kind::answered, .answer = {202}};

  core::Resolution result;
  if (!read_response((*members)["response"], result).empty()) {
    return {core::Heard::Kind::unknown, "its status page has no response"};
  }
  return {.kind = core::Heard::Kind::answered,
          .answer = {result.status, std::move(result.headers), std::move(result.body)},
          .outcome = core::classify({}, result.status, {}),
          .is_result = true};
}

}  // namespace semel::jobs
