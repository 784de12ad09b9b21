#pragma once

#include <optional>
#include <string>

#include <boost/beast/core/detail/base64.hpp>

namespace semel {

inline std::string to_base64(std::string_view bytes) {
  namespace base64 = boost::beast::detail::base64;
  std::string text(base64::encoded_size(bytes.size()), '\0');
  base64::encode(text.data(), bytes.data(), bytes.size());
  return text;
}

inline std::optional<std::string> from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const auto [written, read] = boost::beast::detail::base64::decode(bytes.data(), text.data(), text.size());
  bytes.resize(written);
  return text.find_first_not_of('=', read) == std::string_view::npos ? std::optional(bytes) : std::nullopt;
}

}  // namespace semel
