#include "core/key.hpp"

#include <fmt/core.h>

#include "core/coding.hpp"
#include "core/json_lookup.hpp"

namespace semel::core {
namespace {

using enum KeySearch::Result;

constexpr size_t kMaxKeyLength = 255;

KeySearch refuse(std::string cause) { return {invalid, {}, std::move(cause)}; }

/// Reads a structured-field string (RFC 9651, 3.3.3).
std::optional<std::string> unquote(std::string_view quoted) {
  std::string text;
  for (size_t at = 1; at < quoted.size(); ++at) {
    if (quoted[at] == '"') return at + 1 == quoted.size() ? std::optional(text) : std::nullopt;
    if (quoted[at] == '\\') {
      ++at;
      if (at == quoted.size() || (quoted[at] != '"' && quoted[at] != '\\')) break;
    }
    text += quoted[at];
  }
  return std::nullopt;
}

KeySearch check(std::string_view as_sent, std::string text, KeyFormat format) {
  if (text.empty()) return refuse("it is empty");
  if (text.size() > kMaxKeyLength) return refuse(fmt::format("it has {} characters", text.size()));
  if (is_uuid(text)) {
    for (char& c : text) c |= 0x20;  // Lowers a letter, and leaves digits and hyphens as they are.
  } else if (!std::ranges::all_of(text, is_printable)) {
    return refuse("it has a character that is not printable ASCII");
  } else if (format == KeyFormat::uuid) {
    return refuse("it is not a UUID");
  }
  return {found, {std::string(as_sent), std::move(text)}};
}

KeySearch read_line(std::string_view value, KeyFormat format) {
  if (!value.starts_with('"')) return check(value, std::string(value), format);
  std::optional<std::string> text = unquote(value);
  return text ? check(value, std::move(*text), format) : refuse("its quoting is broken");
}

KeySearch from_header(Headers headers, std::string_view name, KeyFormat format) {
  KeySearch first{missing};
  for (const Header& header : headers) {
    if (!header.is(name)) continue;
    KeySearch line = read_line(header.value, format);
    if (line.result != found) return line;
    if (first.result == missing) {
      first = std::move(line);
    } else if (line.key.canonical != first.key.canonical) {
      return refuse(fmt::format("two {} headers differ", name));
    }
  }
  return first;
}

KeySearch from_body(const Policy& policy, Headers headers, std::string_view body, std::string_view pointer) {
  const std::optional<std::string> decoded = undo_codings(headers, body, policy.max_request);
  JsonLookup lookup = look_up_json(decoded ? std::string_view(*decoded) : body, pointer);
  switch (lookup.result) {
    case JsonLookup::Result::found: return check(lookup.text, lookup.text, policy.key_format);
    case JsonLookup::Result::too_deep: return {too_deep};
    case JsonLookup::Result::not_text: return refuse(fmt::format("{} is not a string or a number", pointer));
    case JsonLookup::Result::repeated: return refuse(fmt::format("the body has two values at {}", pointer));
    case JsonLookup::Result::unreadable: return refuse(fmt::format("the body stops being JSON before {}", pointer));
    case JsonLookup::Result::absent: break;
  }
  // The API may be able to read what is hidden from here, and would then run it unguarded.
  if (!decoded && is_coded(headers) && !body.empty()) {
    return refuse("the body's Content-Encoding cannot be undone within max_request");
  }
  return {missing};
}

}  // namespace

bool is_uuid(std::string_view text) {
  if (text.size() != 36 || text[8] != '-' || text[13] != '-' || text[18] != '-' || text[23] != '-') return false;
  // Counting in a byte lets the compiler test many characters at once.
  uint8_t digits = 0;
  for (const char c : text) digits += is_hex(c) ? 1 : 0;
  return digits == 32;
}

KeySearch find_key(const Policy& policy, Headers headers, std::optional<std::string_view> body) {
  for (const Source& source : policy.key) {
    if (source.kind == Source::Kind::json && !body) return {needs_body};
    KeySearch search = source.kind == Source::Kind::json ? from_body(policy, headers, body.value_or(""), source.name)
                                                         : from_header(headers, source.name, policy.key_format);
    if (search.result != missing) return search;
  }
  return {missing};
}

std::vector<std::string> canonical_keys(std::string_view spelling) {
  std::vector<std::string> keys;
  for (const KeySearch& read :
       {read_line(spelling, KeyFormat::any), check(spelling, std::string(spelling), KeyFormat::any)}) {
    if (read.result == found && (keys.empty() || keys.front() != read.key.canonical))
      keys.push_back(read.key.canonical);
  }
  return keys;
}

bool is_key_header(const Policy& policy, std::string_view name) {
  return std::ranges::any_of(policy.key, [&](const Source& source) {
    return source.kind == Source::Kind::header && iequals(source.name, name);
  });
}

}  // namespace semel::core
