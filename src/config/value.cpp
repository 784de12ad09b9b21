#include "config/value.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include <fmt/format.h>

namespace semel::config {
namespace {

struct Unit {
  std::string_view name;
  double factor;
};

constexpr auto kMilliseconds = std::to_array<Unit>({{"ms", 1}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}, {"d", 86400e3}});
constexpr auto kBytes = std::to_array<Unit>({{"", 1},
                                             {"B", 1},
                                             {"KiB", kKiB},
                                             {"MiB", kMiB},
                                             {"GiB", kGiB},
                                             {"kB", 1e3},
                                             {"KB", 1e3},
                                             {"MB", 1e6},
                                             {"GB", 1e9}});

/// Takes a number and its unit from the front of `text`.
std::optional<double> take_quantity(std::string_view& text, std::span<const Unit> units) {
  if (text.empty() || !is_digit(text[0])) return std::nullopt;
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  text = trim({end, text.end()});
  const std::string_view name(text.begin(), std::ranges::find_if_not(text, is_letter));
  text = trim(text.substr(name.size()));
  const auto unit = std::ranges::find(units, name, &Unit::name);
  if (error != std::errc() || unit == units.end()) return std::nullopt;
  return number * unit->factor;
}

}  // namespace

std::string one_line(std::string_view message) {
  std::string line;
  for (const char c : message) {
    line += static_cast<unsigned char>(c) < ' ' ? fmt::format("\\x{:02x}", int{c}) : std::string{c};
  }
  return line;
}

void Value::fail(std::string_view problem) const {
  throw Invalid(one_line(environment != nullptr ? fmt::format("{}: {}: {}", place, name, problem)
                                                : fmt::format("{}: {}", place, problem)));
}

void Value::expected(std::string_view what) const {
  if (shape == Shape::text) fail(fmt::format("expected {}, not {:?}", what, written));
  fail(fmt::format("expected {}, not a {}", what, shape == Shape::list ? "list" : "table"));
}

std::string Value::text() const {
  if (shape != Shape::text) expected("a single value");
  std::string result;
  std::string_view rest = written;
  for (size_t at = 0; environment != nullptr && (at = rest.find("${")) != std::string_view::npos;) {
    result += rest.substr(0, at);
    rest.remove_prefix(at + 2);
    if (rest.find('}') == std::string_view::npos) fail("${ has no closing }");
    const std::string_view variable = cut(rest, '}');
    const auto found = environment->find(variable);
    if (found == environment->end()) fail(fmt::format("the environment variable {:?} is not set. Set it", variable));
    result += found->second;
  }
  result += rest;
  // A variable that was filled from a file often ends with that file's line end.
  result.erase(result.find_last_not_of(" \t\r\n") + 1);
  // Not quoted, as it may be a token or a URL with a password.
  if (std::ranges::any_of(result, [](unsigned char c) { return c < ' '; })) {
    fail("expected one line of text, without control characters");
  }
  return std::string(trim(result));
}

bool Value::boolean() const {
  const std::string word = text();
  if (word != "true" && word != "false") expected("true or false");
  return word == "true";
}

size_t Value::integer(size_t least, size_t most) const {
  const std::optional<size_t> number = parse_number<size_t>(text());
  if (!number || *number < least || *number > most) expected(fmt::format("a whole number from {} to {}", least, most));
  return *number;
}

Duration Value::duration(Duration least) const {
  const std::string whole = text();
  std::string_view rest = whole;
  double total = 0;
  do {
    const std::optional<double> part = take_quantity(rest, kMilliseconds);
    if (!part) expected(R"(a duration in ms, s, m, h or d, such as "30s")");
    total += *part;
  } while (!rest.empty());
  if (total > static_cast<double>(kForever.count())) expected("at most 100 years");
  if (total < static_cast<double>(least.count())) expected(fmt::format("at least {}ms", least.count()));
  return Duration(std::llround(total));
}

Duration Value::duration_or_forever() const { return text() == "forever" ? kForever : duration(1ms); }

size_t Value::size(size_t most) const {
  const std::string whole = text();
  std::string_view rest = whole;
  const std::optional<double> bytes = take_quantity(rest, kBytes);
  if (!bytes || !rest.empty()) expected(R"(a size in B, KiB, MiB or GiB, such as "4MiB")");
  if (*bytes > static_cast<double>(most)) expected(fmt::format("at most {}MiB", most / kMiB));
  return static_cast<size_t>(*bytes);
}

std::filesystem::path Value::path() const {
  const std::string given = text();
  if (given.empty()) expected("a path");
  if (given.starts_with('~')) fail("~ is not expanded here. Write the whole path, or in a file ${HOME}");
  return std::filesystem::absolute(directory / given);
}

std::vector<Value> Value::list() const {
  if (shape == Shape::list) return children;
  if (shape == Shape::table) expected("a list");
  if (environment != nullptr) return {*this};
  std::vector<Value> items;
  for_each_item(written, ',', [&](std::string_view item) { items.emplace_back(*this).written = item; });
  return items;
}

const std::vector<Value>& Value::members() const {
  if (shape != Shape::table) expected("a table");
  return children;
}

size_t Value::index_in(std::span<const std::string_view> names) const {
  const auto found = std::ranges::find(names, text());
  if (found == names.end()) expected(fmt::format(R"(one of "{}")", fmt::join(names, R"(", ")")));
  return static_cast<size_t>(found - names.begin());
}

}  // namespace semel::config
