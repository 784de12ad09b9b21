#include <array>
#include <cerrno>
#include <fstream>
#include <sstream>

#include <fmt/core.h>
#include <toml++/toml.h>

#include "config/value.hpp"

namespace semel::config {
namespace {

constexpr size_t kMaxFileBytes = 4 * kMiB;
/// Dotted keys nest without limit in toml++, which then overflows the stack.
constexpr size_t kMaxDotsInKey = 64;

std::string read_text(const std::string& file) {
  std::ifstream in(file, std::ios::binary);
  std::string text;
  for (std::array<char, 4 * kKiB> piece{}; in && text.size() <= kMaxFileBytes;) {
    text.append(piece.data(), static_cast<size_t>(in.read(piece.data(), piece.size()).gcount()));
  }
  if (!in.is_open() || in.bad()) {
    throw Invalid(fmt::format("{}: cannot be read: {}", file, std::generic_category().message(errno)));
  }
  if (text.size() > kMaxFileBytes) throw Invalid(file + ": is larger than 4 MiB, so it is not a settings file");
  if (text.find('\0') != std::string::npos) throw Invalid(file + ":1: is in UTF-16, or is not text. Save it as UTF-8");
  return text;
}

/// The size of the string or comment that `text` begins with, or else 1.
size_t token_size(std::string_view text) {
  const char first = text[0];
  if (first == '#') return before(text, '\n').size();
  if (first != '"' && first != '\'') return 1;
  const std::string_view quotes = text.substr(0, text.starts_with(std::string(3, first)) ? 3 : 1);
  size_t at = quotes.size();
  while (at < text.size() && !text.substr(at).starts_with(quotes)) at += first == '"' && text[at] == '\\' ? 2 : 1;
  // A string of many lines may end in quotes of its own.
  return std::min(quotes.size() == 1 ? at + 1 : text.find_first_not_of(first, at), text.size());
}

void refuse_deep_keys(const std::string& file, std::string_view text) {
  // The dots of the present key, and of those whose inline tables and lists it is in.
  size_t dots = 0;
  std::vector<size_t> outer{0};
  for (size_t at = 0; at < text.size(); at += token_size(text.substr(at))) {
    const char c = text[at];
    if (c == '{' || c == '[') outer.push_back(dots);
    if ((c == '}' || c == ']') && outer.size() > 1) outer.pop_back();
    if (c == ',' || c == '\n') dots = outer.back();
    if (c == '.' && ++dots > kMaxDotsInKey) {
      throw Invalid(fmt::format("{}:{}: has more than {} dots in one key or value", file,
                                1 + std::ranges::count(text.substr(0, at), '\n'), kMaxDotsInKey));
    }
  }
}

std::string_view likely_fix(std::string_view description, std::string_view line) {
  const auto mentions = [&](std::string_view words) { return description.find(words) != std::string_view::npos; };
  const auto has = [&](std::string_view text) { return line.find(text) != std::string_view::npos; };
  if (mentions("utf-8")) return "Save the file as UTF-8";
  if (mentions("redefine")) return "Write each setting and table once";
  if (has("\u201c") || has("\u201d") || has("\u2018")) return "Use straight quotes";
  if (has("\u00a0")) return "Replace the no-break space with a plain one";
  if (has("\r")) return "Save the file with LF or CRLF line ends";
  return R"(Write name = "value", with text and durations in double quotes)";
}

toml::table parse(const std::string& file) {
  const std::string text = read_text(file);
  refuse_deep_keys(file, text);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    std::string_view rest = text;
    std::string_view line;
    for (size_t count = 0; count < error.source().begin.line; ++count) line = cut(rest, '\n');
    if (line.ends_with('\r')) line.remove_suffix(1);
    throw Invalid(fmt::format("{}:{}: {}. {}", file, error.source().begin.line, one_line(error.description()),
                              likely_fix(error.description(), line)));
  }
}

/// `like` gives the name, and what all values of the file share.
Value convert(const toml::node& node, const std::string& file, const Value& like) {
  Value value = like;
  value.place = fmt::format("{}:{}", file, node.source().begin.line);
  if (const toml::table* table = node.as_table()) {
    value.shape = Value::Shape::table;
    std::vector<std::pair<const toml::key*, const toml::node*>> members;
    for (const auto& [key, member] : *table) members.emplace_back(&key, &member);
    std::ranges::stable_sort(members, {}, [](const auto& member) { return member.first->source().begin.line; });
    Value named = like;
    for (const auto& [key, member] : members) {
      named.name = std::ranges::all_of(key->str(), is_printable) ? key->str() : fmt::format("{:?}", key->str());
      value.children.push_back(convert(*member, file, named));
    }
  } else if (const toml::array* array = node.as_array()) {
    value.shape = Value::Shape::list;
    for (const toml::node& element : *array) value.children.push_back(convert(element, file, like));
  } else if (const auto* text = node.as_string()) {
    value.written = text->get();
  } else if (const auto* number = node.as_integer()) {
    value.written = std::to_string(number->get());
  } else {
    std::ostringstream spelled;
    spelled << toml::node_view(node);
    value.written = spelled.str();
  }
  return value;
}

}  // namespace

Value read_file(const std::string& file, const Strings& environment) {
  const Value like{
      .place = "", .name = "", .environment = &environment, .directory = std::filesystem::absolute(file).parent_path()};
  return convert(parse(file), file, like);
}

}  // namespace semel::config
