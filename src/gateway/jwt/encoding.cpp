#include "gateway/jwt/encoding.hpp"

#include <boost/json/parse.hpp>
#include <cjose/base64.h>
#include <cjose/util.h>

#include "base/text.hpp"
#include "core/canonical_json.hpp"

namespace semel::gateway::jwt {

std::optional<std::string> decode_base64url(std::string_view text) {
  uint8_t* bytes = nullptr;
  size_t size = 0;
  // cjose looks each character up in a table, and not every version minds those beyond ASCII.
  if (text.empty() || !std::ranges::all_of(text, is_printable) ||
      !cjose_base64url_decode(text.data(), text.size(), &bytes, &size, nullptr)) {
    return std::nullopt;
  }
  std::string decoded(reinterpret_cast<const char*>(bytes), size);
  cjose_get_dealloc()(bytes);
  return decoded;
}

std::optional<boost::json::object> parse_object(std::string_view text) {
  // Boost.JSON would quietly keep the last of two members.
  core::Sha256 unused;
  if (core::hash_json(text, {}, unused) != core::JsonHashed::yes) return std::nullopt;
  boost::json::error_code error;
  boost::json::value value = boost::json::parse(text, error);
  if (error || !value.is_object()) return std::nullopt;
  return std::move(value.get_object());
}

std::string_view text_of(const boost::json::object& object, std::string_view name) {
  const boost::json::value* value = object.if_contains(name);
  return value != nullptr && value->is_string() ? std::string_view(value->get_string()) : "";
}

bool is_or_has(const boost::json::value& value, std::string_view wanted) {
  const auto is_wanted = [&](const boost::json::value& each) {
    return each.is_string() && std::string_view(each.get_string()) == wanted;
  };
  return value.is_array() ? std::ranges::any_of(value.get_array(), is_wanted) : is_wanted(value);
}

}  // namespace semel::gateway::jwt
