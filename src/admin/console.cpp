#include "admin/console.hpp"

#include "admin/admin.hpp"

namespace semel::admin {
namespace {

// The console shows text that clients chose, to somebody who holds the token. With Trusted Types and no policy, the
// browser refuses to turn any string into markup or code.
constexpr std::string_view kConsolePolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

Answer console_answer(const ConsoleFile& file) {
  return {.content_type = file.content_type,
          .body = std::string(file.bytes),
          .headers = {{"Content-Security-Policy", kConsolePolicy},
                      {"Referrer-Policy", "no-referrer"},
                      {"Cross-Origin-Opener-Policy", "same-origin"}}};
}

}  // namespace

void add_console(Admin& admin) {
  for (const ConsoleFile& file : console_files()) {
    admin.add_page(std::string(file.path == "/index.html" ? "/" : file.path), [&file] { return console_answer(file); });
  }
}

}  // namespace semel::admin
