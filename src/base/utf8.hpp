#pragma once

#include <string>

#include <boost/locale/utf.hpp>

namespace semel {

inline constexpr char32_t kReplacementCharacter = 0xfffd;

/// Takes the first character off `text`, which must not be empty. A byte that begins none is U+FFFD.
inline char32_t take_character(std::string_view& text) {
  const auto* next = text.begin();
  const auto character = boost::locale::utf::utf_traits<char>::decode(next, text.end());
  const bool valid = boost::locale::utf::is_valid_codepoint(character);
  text.remove_prefix(valid ? static_cast<size_t>(next - text.begin()) : 1);
  return valid ? character : kReplacementCharacter;
}

inline void append_character(std::string& text, char32_t character) {
  boost::locale::utf::utf_traits<char>::encode(character, std::back_inserter(text));
}

inline std::string as_valid_utf8(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) append_character(text, take_character(bytes));
  return text;
}

inline bool is_text(std::string_view bytes) {
  return bytes.find('\0') == std::string_view::npos && as_valid_utf8(bytes) == bytes;
}

}  // namespace semel
