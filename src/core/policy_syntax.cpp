#include "core/policy_syntax.hpp"

#include "base/text.hpp"

namespace semel::core {
namespace {

std::pair<std::string, std::string> kind_and_name(std::string_view text) {
  const std::string_view kind = cut(text, ':');
  return {lower(trim(kind)), std::string(trim(text))};
}

}  // namespace

bool is_json_pointer(std::string_view text) {
  for (size_t at = 0; (at = text.find('~', at)) != std::string_view::npos; ++at) {
    if (text.substr(at, 2) != "~0" && text.substr(at, 2) != "~1") return false;
  }
  return text.starts_with('/');
}

std::optional<Source> parse_key_source(std::string_view text) {
  const auto [kind, name] = kind_and_name(text);
  if (kind == "header" && is_token(name)) return Source{Source::Kind::header, name};
  if (kind == "json" && is_json_pointer(name)) return Source{Source::Kind::json, name};
  return std::nullopt;
}

std::optional<Source> parse_caller_source(std::string_view text) {
  const auto [kind, name] = kind_and_name(text);
  if (kind == "header" && is_token(name)) return Source{Source::Kind::header, name};
  if (kind == "cookie" && is_token(name)) return Source{Source::Kind::cookie, name};
  const bool is_claim = name.starts_with('/') ? is_json_pointer(name) : !name.empty();
  if (kind == "jwt" && is_claim) return Source{Source::Kind::jwt, name};
  return std::nullopt;
}

std::optional<int> parse_status_rule(std::string_view text) {
  if (text.size() != 3 || text[0] < '2' || text[0] > '5') return std::nullopt;
  return parse_number<int>(iequals(text.substr(1), "xx") ? text.substr(0, 1) : text);
}

}  // namespace semel::core
