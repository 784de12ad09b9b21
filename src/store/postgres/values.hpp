// Parameters and results, in PostgreSQL's binary format.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"

struct pg_result;

namespace semel::store::postgres {

/// Nothing is null. A string serves as it is for `bytea`, and for `text` if it is valid in the database's encoding.
using Parameter = std::optional<std::string>;

std::string boolean(bool value);
std::string integer(int32_t value);
std::string bigint(int64_t value);
std::string timestamptz(Time value);
std::string interval(Duration value);

/// Any bytes as text that is valid in every encoding: what is not printable ASCII, or is in `also`, becomes %XX.
std::string printable(std::string_view bytes, std::string_view also = "");

inline std::string space_in_table(std::string_view space) { return printable(space, "%"); }

/// The numbers that `pg_type` gives them.
enum class Type : uint16_t { boolean = 16, bytea = 17, bigint = 20, integer = 23, text = 25, interval = 1186 };

class Array {
 public:
  explicit Array(Type type);

  void add(std::optional<std::string_view> element);

  /// Ends the array.
  Parameter take();

 private:
  std::string bytes_;
  int32_t size_ = 0;
};

struct Statement {
  /// One command, with $1, $2 and so on. It is never put together from what a user wrote.
  const char* sql;
  std::vector<Parameter> parameters{};
};

/// A statement's parameters as libpq takes them. It points into the statement.
struct Binding {
  static constexpr int kBinary = 1;

  explicit Binding(const Statement& statement);

  [[nodiscard]] int count() const { return static_cast<int>(values.size()); }

  std::vector<const char*> values;
  std::vector<int> sizes;
  std::vector<int> formats;
};

/// A null reads as empty, zero or false.
class Cell {
 public:
  explicit Cell(std::optional<std::string_view> bytes) : bytes_(bytes) {}

  [[nodiscard]] bool is_null() const { return !bytes_; }
  [[nodiscard]] std::string_view bytes() const { return bytes_.value_or(""); }
  /// For an integer of any width, if it is a `bigint` or is not negative.
  [[nodiscard]] int64_t number() const;
  [[nodiscard]] bool boolean() const { return number() != 0; }
  [[nodiscard]] Time time() const;

 private:
  std::optional<std::string_view> bytes_;
};

class Rows {
 public:
  Rows() = default;
  /// Takes ownership.
  explicit Rows(pg_result* result) : result_(result) {}

  [[nodiscard]] int size() const;
  [[nodiscard]] Cell at(int row, int column) const;

 private:
  struct Clear {
    void operator()(pg_result* result) const;
  };

  std::unique_ptr<pg_result, Clear> result_;
};

}  // namespace semel::store::postgres
