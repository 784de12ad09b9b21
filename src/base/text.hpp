// ASCII text helpers, as the HTTP grammar needs them.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace semel {

constexpr char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return lower(c) >= 'a' && lower(c) <= 'z'; }
constexpr bool is_printable(char c) { return c >= ' ' && c <= '~'; }

/// The value of a hex digit, or -1.
constexpr int hex_value(char c) {
  if (is_digit(c)) return c - '0';
  return lower(c) >= 'a' && lower(c) <= 'f' ? lower(c) - 'a' + 10 : -1;
}

/// Has no branch, since one on random digits is mispredicted half of the time.
constexpr bool is_hex(char c) {
  const bool digit = static_cast<uint8_t>(c - '0') < 10;
  const bool letter = static_cast<uint8_t>((c | 0x20) - 'a') < 6;
  return digit || letter;
}

/// A number as text, with no allocation.
class Digits {
 public:
  explicit Digits(uint64_t number, int base = 10)
      : size_(static_cast<size_t>(std::to_chars(text_.begin(), text_.end(), number, base).ptr - text_.begin())) {}
  [[nodiscard]] std::string_view view() const { return {text_.data(), size_}; }

 private:
  std::array<char, 20> text_{};
  size_t size_;
};

/// Nothing unless all of `text` is a number that fits.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

inline std::string to_hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text(2 * bytes.size(), '0');
  for (size_t at = 0; const char byte : bytes) {
    text[at++] = kDigits[static_cast<unsigned char>(byte) / 16];
    text[at++] = kDigits[static_cast<unsigned char>(byte) % 16];
  }
  return text;
}

inline std::optional<std::string> from_hex(std::string_view text) {
  if (text.size() % 2 != 0 || !std::ranges::all_of(text, is_hex)) return std::nullopt;
  std::string bytes;
  for (size_t at = 0; at < text.size(); at += 2)
    bytes += static_cast<char>((hex_value(text[at]) * 16) + hex_value(text[at + 1]));
  return bytes;
}

/// Whether `text` can be a method or a header name (RFC 9110, 5.6.2).
constexpr bool is_token(std::string_view text) {
  constexpr std::string_view kMarks = "!#$%&'*+-.^_`|~";
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return is_letter(c) || is_digit(c) || kMarks.find(c) != std::string_view::npos;
  });
}

inline std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = lower(c);
  return result;
}

inline std::string upper(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return result;
}

constexpr bool iequals(std::string_view a, std::string_view b) {
  return a.size() == b.size() &&
         (a == b || std::equal(a.begin(), a.end(), b.begin(), [](char x, char y) { return lower(x) == lower(y); }));
}

constexpr bool istarts_with(std::string_view text, std::string_view prefix) {
  return iequals(text.substr(0, prefix.size()), prefix);
}

constexpr std::string_view trim(std::string_view text) {
  while (text.starts_with(' ') || text.starts_with('\t')) text.remove_prefix(1);
  while (text.ends_with(' ') || text.ends_with('\t')) text.remove_suffix(1);
  return text;
}

/// Returns what stands before the first `separator`, and leaves what follows it in `rest`.
constexpr std::string_view cut(std::string_view& rest, char separator) {
  const size_t at = rest.find(separator);
  const std::string_view front = rest.substr(0, at);
  rest.remove_prefix(at == std::string_view::npos ? rest.size() : at + 1);
  return front;
}

constexpr std::string_view before(std::string_view text, char separator) { return cut(text, separator); }

/// Calls `visit` with each trimmed, non-empty item of a list.
template <class Visit>
constexpr void for_each_item(std::string_view list, char separator, const Visit& visit) {
  while (!list.empty()) {
    if (const std::string_view item = trim(cut(list, separator)); !item.empty()) visit(item);
  }
}

template <class Names>
constexpr bool icontains(const Names& names, std::string_view name) {
  return std::ranges::any_of(names, [&](std::string_view each) { return iequals(each, name); });
}

}  // namespace semel
