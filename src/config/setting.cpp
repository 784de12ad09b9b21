#include "config/setting.hpp"

#include <numeric>

#include <fmt/core.h>

namespace semel::config {
namespace {

constexpr size_t kLongestNameCompared = 64;

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    size_t diagonal = row[0]++;
    for (size_t at = 1; at < row.size(); ++at) {
      diagonal = std::exchange(row[at], std::min({row[at] + 1, row[at - 1] + 1, diagonal + (c == b[at - 1] ? 0 : 1)}));
    }
  }
  return row.back();
}

}  // namespace

void refuse_unknown(const Value& value, const std::vector<std::string_view>& names) {
  const std::string given = lower(std::string_view(value.name).substr(0, kLongestNameCompared));
  const auto distance = [&](std::string_view name) { return edit_distance(given, name); };
  value.fail(fmt::format(R"(unknown setting. Did you mean "{}"?)", std::ranges::min(names, {}, distance)));
}

}  // namespace semel::config
