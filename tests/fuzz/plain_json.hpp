// A slow JSON parser, written straight from RFC 8259, that shares nothing with the one under test.
#pragma once

#include <map>
#include <span>

#include <fmt/format.h>

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace semel::fuzz {

class PlainJson {
 public:
  /// One JSON text for all spellings of a value, without what `ignore` names. Nothing if `text` is not JSON, or
  /// repeats a member.
  std::optional<std::string> respell(std::string_view text, std::span<const std::string> ignore) {
    ignore_ = ignore;
    rest_ = text;
    valid_ = as_valid_utf8(text) == text;
    take("\xEF\xBB\xBF");
    std::string result = value("", 0);
    return valid_ && rest_.empty() ? std::optional(std::move(result)) : std::nullopt;
  }

  /// Whether a text has had a depth or a power that RFC 8259, 9 lets a parser refuse.
  [[nodiscard]] bool met_a_limit() const { return met_a_limit_; }

 private:
  static constexpr int kDeepest = 200;
  static constexpr int64_t kLargestPower = 1'000'000'000;

  bool take(std::string_view word) {
    const bool there = rest_.starts_with(word);
    if (there) rest_.remove_prefix(word.size());
    return there;
  }

  std::string_view take_all(std::string_view characters) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_not_of(characters));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view digits() {
    const std::string_view taken = take_all("0123456789");
    expect(!taken.empty());
    return taken;
  }

  void space() { take_all(" \t\r\n"); }
  void expect(bool holds) { valid_ = valid_ && holds; }
  [[nodiscard]] bool ignored(const std::string& pointer) const { return std::ranges::count(ignore_, pointer) > 0; }

  std::string value(const std::string& pointer, int depth) {
    met_a_limit_ = met_a_limit_ || depth > kDeepest;
    expect(depth <= kDeepest);
    if (!valid_) return "";
    space();
    const std::string result = bare_value(pointer, depth);
    space();
    return ignored(pointer) ? "null" : result;
  }

  std::string bare_value(const std::string& pointer, int depth) {
    for (const char* word : {"true", "false", "null"}) {
      if (take(word)) return word;
    }
    if (take("[")) return array(pointer, depth);
    if (take("{")) return object(pointer, depth);
    return rest_.starts_with('"') ? in_quotes(string()) : number();
  }

  std::string array(const std::string& pointer, int depth) {
    std::vector<std::string> elements;
    for (space(); valid_ && !take("]");) {
      expect(elements.empty() || take(","));
      elements.push_back(value(fmt::format("{}/{}", pointer, elements.size()), depth + 1));
    }
    return fmt::format("[{}]", fmt::join(elements, ","));
  }

  std::string object(const std::string& pointer, int depth) {
    std::map<std::string, std::string> members;
    space();
    for (bool first = true; valid_ && !take("}"); first = false) {
      expect(first || take(","));
      space();
      const std::string name = string();
      space();
      expect(take(":"));
      std::string inner = pointer + "/";
      for (const char c : name) inner += c == '~' || c == '/' ? std::string{'~', c == '~' ? '0' : '1'} : std::string{c};
      const std::string member = value(inner, depth + 1);
      expect(ignored(inner) || members.emplace(name, member).second);
    }
    std::string text;
    for (const auto& [name, member] : members)
      text.insert(0, (in_quotes(name) + ":" + member) + (text.empty() ? "" : ","));
    return "{" + text + "}";
  }

  std::string number() {
    const bool negative = take("-");
    std::string all(take("0") ? "0" : digits());
    const std::string_view fraction = take(".") ? digits() : "";
    all += fraction;
    int64_t power = 0;
    if (take("e") || take("E")) {
      const bool small = !take("+") && take("-");
      const std::string_view written = digits();
      power = std::min(parse_number<int64_t>(written).value_or(kLargestPower), kLargestPower);
      met_a_limit_ = met_a_limit_ || (power == kLargestPower && !written.empty());
      if (small) power = -power;
    }
    power -= std::ssize(fraction);
    all.erase(0, all.find_first_not_of('0'));
    for (; all.ends_with('0'); all.pop_back()) ++power;
    return all.empty() ? "0" : fmt::format("{}{}E{}", negative ? "-" : "", all, power);
  }

  char32_t code_unit() {
    const std::string bytes = from_hex(rest_.substr(0, 4)).value_or("");
    expect(bytes.size() == 2);
    if (!valid_) return 0;
    rest_.remove_prefix(4);
    return (static_cast<unsigned char>(bytes[0]) * 256U) + static_cast<unsigned char>(bytes[1]);
  }

  char32_t escape() {
    constexpr std::string_view kLetters = "\"\\/bfnrt";
    for (size_t at = 0; at < kLetters.size(); ++at) {
      if (take(kLetters.substr(at, 1))) return static_cast<char32_t>("\"\\/\b\f\n\r\t"[at]);
    }
    expect(take("u"));
    const char32_t high = code_unit();
    if (high < 0xd800 || high > 0xdfff) return high;
    expect(high < 0xdc00 && take("\\u"));
    const char32_t low = code_unit();
    expect(low >= 0xdc00 && low <= 0xdfff);
    return valid_ ? 0x10000 + ((high - 0xd800) * 0x400) + (low - 0xdc00) : 0;
  }

  std::string string() {
    std::string text;
    for (expect(take("\"")); valid_ && !take("\"");) {
      expect(!rest_.empty() && static_cast<unsigned char>(rest_[0]) >= ' ');
      if (valid_) append_character(text, take("\\") ? escape() : take_character(rest_));
    }
    return text;
  }

  static std::string in_quotes(std::string_view text) {
    std::string result = "\"";
    for (const char c : text) {
      const bool bare = static_cast<unsigned char>(c) > ' ' && c != '"' && c != '\\';
      result += bare ? std::string{c} : fmt::format("\\u{:04X}", int{c});
    }
    return result + '"';
  }

  std::span<const std::string> ignore_;
  std::string_view rest_;
  bool valid_ = true;
  bool met_a_limit_ = false;
};

}  // namespace semel::fuzz
