#include "core/path.hpp"

#include "base/text.hpp"

namespace semel::core {
namespace {

bool is_unreserved(char c) { return is_letter(c) || is_digit(c) || c == '-' || c == '.' || c == '_' || c == '~'; }

/// What may stand in a path only as an escape, but which clients also send bare. A bare % is among them, or it would
/// make a new escape of the digits that are decoded behind it.
bool needs_escape(char c) {
  return !is_unreserved(c) && std::string_view("/!$&'()*+,;=:@").find(c) == std::string_view::npos;
}

/// Most paths have nothing to normalise.
bool is_plain(std::string_view path) {
  return std::ranges::all_of(path,
                             [](char c) { return is_letter(c) || is_digit(c) || c == '/' || c == '-' || c == '_'; });
}

/// Takes one character from the front of `text`, and says whether it was escaped.
std::pair<char, bool> take_character(std::string_view& text) {
  const bool escaped = text.size() >= 3 && text[0] == '%' && is_hex(text[1]) && is_hex(text[2]);
  const char c = escaped ? static_cast<char>((hex_value(text[1]) * 16) + hex_value(text[2])) : text[0];
  text.remove_prefix(escaped ? 3 : 1);
  return {c, escaped};
}

std::string normalize_escapes(std::string_view text) {
  constexpr std::string_view kHex = "0123456789ABCDEF";
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const auto [c, escaped] = take_character(text);
    if (escaped ? is_unreserved(c) : !needs_escape(c)) {
      result += c;
    } else {
      const auto byte = static_cast<unsigned char>(c);
      result += {'%', kHex[byte / 16], kHex[byte % 16]};
    }
  }
  return result;
}

std::string remove_dot_segments(std::string_view path) {
  std::string result;
  while (!path.empty()) {
    const std::string_view step = path.substr(0, path.find('/', 1));
    path.remove_prefix(step.size());
    if (step == "/.." && !result.empty()) result.resize(result.rfind('/'));
    if (step != "/." && step != "/..") {
      result += step;
    } else if (path.empty()) {
      result += '/';
    }
  }
  return result;
}

void add_segment(Segments& segments, std::string_view segment) {
  if (segment == "..") {
    if (!segments.empty()) segments.pop_back();
  } else if (!segment.empty() && segment != ".") {
    segments.push_back(lower(segment));
  }
}

}  // namespace

std::string normalize_path(std::string_view path) {
  if (is_plain(path)) return std::string(path);
  std::string normal = normalize_escapes(path);
  return normal.starts_with('/') && normal.find("/.") != std::string::npos ? remove_dot_segments(normal) : normal;
}

std::string decode_escapes(std::string_view text) {
  std::string result;
  while (!text.empty()) result += take_character(text).first;
  return result;
}

Segments route_segments(std::string_view path) {
  const std::string normal = normalize_path(path);
  Segments segments;
  for (std::string_view rest = normal; !rest.empty();) add_segment(segments, decode_escapes(cut(rest, '/')));
  return segments;
}

std::optional<Segments> lenient_route_segments(std::string_view path) {
  if (path.find_first_of("%;\\") == std::string_view::npos && path.find("//") == std::string_view::npos) {
    return std::nullopt;
  }
  std::string decoded = decode_escapes(path);
  std::ranges::replace(decoded, '\\', '/');
  Segments segments;
  for (std::string_view rest = decoded; !rest.empty();) add_segment(segments, before(cut(rest, '/'), ';'));
  return segments;
}

bool matches(const Segments& pattern, const Segments& path) {
  for (size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == "**") return true;
    if (at == path.size() || (pattern[at] != "*" && pattern[at] != path[at])) return false;
  }
  return pattern.size() == path.size();
}

}  // namespace semel::core
