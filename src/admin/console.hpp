#pragma once

#include <span>
#include <string_view>

namespace semel::admin {

class Admin;

struct ConsoleFile {
  std::string_view path;
  std::string_view content_type;
  std::string_view bytes;
};

/// The files of console/src. The build defines it, with embed_console.cmake.
std::span<const ConsoleFile> console_files();

/// Serves the web console at `/`. Its files hold no data, so they need no token.
void add_console(Admin& admin);

}  // namespace semel::admin
