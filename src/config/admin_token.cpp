#include "config/admin_token.hpp"

#include <fmt/core.h>

namespace semel::config {
namespace {

constexpr size_t kShortestToken = 16;
constexpr size_t kLongestToken = 1024;

}  // namespace

std::optional<std::string> admin_token(const Strings& environment) {
  const auto given = environment.find("SEMEL_ADMIN_TOKEN");
  if (given == environment.end() || given->second.empty()) return std::nullopt;
  // A secret that was made with `echo` ends in a newline.
  std::string token = given->second.substr(0, given->second.find_last_not_of("\r\n") + 1);
  const bool visible = std::ranges::all_of(token, [](char c) { return is_printable(c) && c != ' '; });
  if (visible && token.size() >= kShortestToken && token.size() <= kLongestToken) return token;
  throw Invalid(
      fmt::format("SEMEL_ADMIN_TOKEN: expected {} to {} printable ASCII characters and no space, such as "
                  "`openssl rand -hex 32` prints",
                  kShortestToken, kLongestToken));
}

}  // namespace semel::config
