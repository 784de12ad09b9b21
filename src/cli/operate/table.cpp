#include "cli/operate/table.hpp"

#include <fmt/core.h>

#include "cli/operate/terminal.hpp"

namespace semel::cli {
namespace {

/// A longer cell pushes aside only the rest of its own row.
constexpr size_t kWidestColumn = 64;

}  // namespace

void Table::add(Row row) {
  widths_.resize(std::max(widths_.size(), row.size()));
  for (size_t column = 0; column < row.size(); ++column) {
    row[column] = row[column].empty() ? "-" : printable(row[column]);
    if (row[column].size() <= kWidestColumn) widths_[column] = std::max(widths_[column], row[column].size());
  }
  rows_.push_back(std::move(row));
}

std::string Table::take_text() {
  std::string text;
  for (const Row& row : rows_) {
    for (size_t column = 0; column + 1 < row.size(); ++column) {
      fmt::format_to(std::back_inserter(text), "{:<{}}  ", row[column], widths_[column]);
    }
    text += row.back() + '\n';
  }
  rows_.clear();
  return text;
}

}  // namespace semel::cli
