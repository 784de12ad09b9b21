#pragma once

#include <string>
#include <vector>

namespace semel::cli {

/// Lines up cells in columns. Every cell is made printable.
class Table {
 public:
  using Row = std::vector<std::string>;

  void add(Row row);

  /// The rows added since the last call. Columns only ever widen, so that a long table can be printed in parts.
  std::string take_text();

 private:
  std::vector<Row> rows_;
  std::vector<size_t> widths_;
};

}  // namespace semel::cli
