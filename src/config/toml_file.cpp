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

  std::string_view rest = text;
  for (int line = 1; !rest.empty(); ++line) {
    const std::string_view code = before(cut(rest, '\n'), '#');
    for (std::string_view pairs = code; !pairs.empty();) {
      if (std::ranges::count(cut(pairs, ','), '.') <= std::ptrdiff_t{kMaxDotsInKey}) continue;
      throw Invalid(fmt::format("{}:{}: has more than {} dots in one key or value", file, line, kMaxDotsInKey));
    }
  }
  return text;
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
