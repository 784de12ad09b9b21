#pragma once

#include <filesystem>
#include <span>

#include "config/settings.hpp"

namespace semel::config {

/// A setting's value as the user wrote it, and where. Whatever reads it as the wrong thing throws `Invalid`.
struct Value {
  /// Numbers and booleans are text too, as they are in a flag or a variable.
  enum class Shape : uint8_t { text, list, table };

  /// As in `semel.toml:12`, `--listen` or `SEMEL_LISTEN`.
  std::string place;
  std::string name;
  Shape shape = Shape::text;
  std::string written{};
  /// The elements of a list, or the members of a table.
  std::vector<Value> children{};
  /// Set for a value from a file: `${NAME}` is read from there, and relative paths start at `directory`.
  const Strings* environment = nullptr;
  std::filesystem::path directory{};

  [[noreturn]] void fail(std::string_view problem) const;
  /// Fails by quoting the value as written, so never what a variable put into it.
  [[noreturn]] void expected(std::string_view what) const;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] size_t integer(size_t least, size_t most) const;
  [[nodiscard]] Duration duration(Duration least) const;
  [[nodiscard]] Duration duration_or_forever() const;
  [[nodiscard]] size_t size(size_t most) const;
  [[nodiscard]] std::filesystem::path path() const;

  /// One value may stand for a list of one. Outside a file, commas separate.
  [[nodiscard]] std::vector<Value> list() const;
  [[nodiscard]] const std::vector<Value>& members() const;

  /// The enumerator whose place in `names` has this text.
  template <class Enum>
  [[nodiscard]] Enum choice(std::initializer_list<std::string_view> names) const {
    return static_cast<Enum>(index_in(names));
  }
  [[nodiscard]] size_t index_in(std::span<const std::string_view> names) const;
};

/// Escapes the control characters in a message, which may quote what the user wrote.
std::string one_line(std::string_view message);

/// Reads a TOML file into a table. Throws `Invalid`.
Value read_file(const std::string& file, const Strings& environment);

}  // namespace semel::config
