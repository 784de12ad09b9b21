#include "admin/answer.hpp"

#include <boost/json/serialize.hpp>

#include "base/utf8.hpp"
#include "http/message.hpp"

namespace semel::admin {
namespace {

std::string_view code_for(int status) {
  switch (status) {
    case 401: return "unauthorized";
    case 404: return "not-found";
    case 405: return "method-not-allowed";
    case 409: return "conflict";
    case 413: return "request-too-large";
    case 415: return "not-json";
    case 503: return "unavailable";
    default: return "invalid";
  }
}

}  // namespace

Answer json_answer(const boost::json::value& value) {
  return {200, "application/json", as_valid_utf8(boost::json::serialize(value)) + '\n'};
}

Answer problem(int status, std::string_view detail) {
  Answer answer = json_answer(boost::json::object{
      {"title", http::reason_phrase(status)}, {"status", status}, {"code", code_for(status)}, {"detail", detail}});
  answer.status = status;
  answer.content_type = "application/problem+json";
  return answer;
}

}  // namespace semel::admin
