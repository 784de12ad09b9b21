#include "core/canonical_number.hpp"

#include <algorithm>
#include <charconv>

#include "base/text.hpp"

namespace semel::core {
namespace {

/// No plain number of this many characters has a power beyond it.
constexpr int64_t kLargestPlainPower = 32;

/// Turns `digits`, which have no zero at either end, into the spelling of digits × 10^power.
void place_point(std::string& digits, int64_t power) {
  if (power > kLargestPlainPower || power < -kLargestPlainPower) {
    digits.append("e").append(std::to_string(power));
  } else if (power >= 0) {
    digits.append(static_cast<size_t>(power), '0');
  } else {
    const auto decimals = static_cast<size_t>(-power);
    if (digits.size() <= decimals) digits.insert(0, decimals + 1 - digits.size(), '0');
    digits.insert(digits.size() - decimals, 1, '.');
  }
}

std::optional<std::string_view> respell(std::string_view text, std::string& digits) {
  int64_t power = 0;
  if (const size_t mark = text.find_first_of("eE"); mark != std::string_view::npos) {
    const std::string_view exponent = text.substr(mark + (text[mark + 1] == '+' ? 2 : 1));
    int32_t value = 0;
    if (std::from_chars(exponent.begin(), exponent.end(), value).ec != std::errc()) return std::nullopt;
    power = value;
    text = text.substr(0, mark);
  }
  const bool negative = text.starts_with('-');
  digits = cut(text, '.');
  digits += text;
  power -= std::ssize(text);

  digits.erase(0, digits.find_first_not_of("-0"));
  if (digits.empty()) return "0";
  for (; digits.back() == '0'; digits.pop_back()) ++power;
  place_point(digits, power);
  if (negative) digits.insert(0, 1, '-');
  return digits;
}

}  // namespace

std::optional<std::string_view> canonical_number(std::string_view text, std::string& scratch) {
  // Nearly every number is plain already, and at most has zeros to drop.
  if (std::ssize(text) > kLargestPlainPower) return respell(text, scratch);
  bool has_point = false;
  bool has_exponent = false;
  for (const char c : text) {
    has_point |= c == '.';
    has_exponent |= c > '9';
  }
  if (has_exponent) return respell(text, scratch);
  if (has_point) {
    while (text.back() == '0') text.remove_suffix(1);
    if (text.back() == '.') text.remove_suffix(1);
  }
  return text == "-0" ? "0" : text;
}

}  // namespace semel::core
