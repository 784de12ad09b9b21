#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "base/text.hpp"

namespace semel {

/// One header line. It points into text that someone else owns.
struct Header {
  std::string_view name;
  std::string_view value;

  [[nodiscard]] constexpr bool is(std::string_view wanted) const { return iequals(name, wanted); }
  bool operator==(const Header&) const = default;
};

using Headers = std::span<const Header>;

constexpr std::optional<std::string_view> find_header(Headers headers, std::string_view name) {
  for (const Header& header : headers) {
    if (header.is(name)) return header.value;
  }
  return std::nullopt;
}

/// Calls `visit` with each item of a comma-separated header, across all of its lines.
template <class Visit>
constexpr void for_each_item(Headers headers, std::string_view name, const Visit& visit) {
  for (const Header& header : headers) {
    if (header.is(name)) for_each_item(header.value, ',', visit);
  }
}

constexpr bool has_item(Headers headers, std::string_view name, std::string_view wanted) {
  bool found = false;
  for_each_item(headers, name, [&](std::string_view item) { found = found || iequals(item, wanted); });
  return found;
}

}  // namespace semel
