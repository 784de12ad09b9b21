#pragma once

#include <filesystem>
#include <optional>

namespace semel::admin {

/// The real path of `base / inner`, if only this user can enter it, and no other user but root could replace it or any
/// directory above it. With `create`, makes what is missing of `inner`.
std::optional<std::filesystem::path> private_directory(const std::filesystem::path& base,
                                                       const std::filesystem::path& inner, bool create);

}  // namespace semel::admin
