#include "cli/operate/terminal.hpp"

#include <cstdio>
#include <iostream>
#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>

#include "base/file_descriptor.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "base/utf8.hpp"

namespace semel::cli {
namespace {

constexpr size_t kBarWidth = 30;
constexpr std::string_view kWipeLine = "\r\x1b[K";

/// Control codes, and the marks that break a line or turn the direction of writing.
bool is_obeyed(char32_t c) {
  return c < ' ' || (c >= 0x7f && c <= 0x9f) || c == 0x61c || c == 0x200e || c == 0x200f ||
         (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

std::string last_error() { return std::generic_category().message(errno); }

}  // namespace

std::string printable(std::string_view text) {
  if (std::ranges::all_of(text, is_printable)) return std::string(text);
  std::string shown;
  while (!text.empty()) {
    const char32_t character = take_character(text);
    if (is_obeyed(character)) {
      shown += fmt::format("\\u{:04x}", static_cast<uint32_t>(character));
    } else {
      append_character(shown, character);
    }
  }
  return shown;
}

void print_out(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return;
  throw Stop(errno == EPIPE ? "" : "cannot write the output: " + last_error());
}

void remark(std::string_view line) { std::cerr << printable(line) + '\n'; }

void confirm(std::string_view question) {
  std::cerr << printable(question) << " [y/N] ";
  std::string answer;
  const bool answered = static_cast<bool>(std::getline(std::cin, answer));
  if (!answered || isatty(STDIN_FILENO) == 0) std::cerr << '\n';
  if (!answered) throw Stop("no answer came, so nothing was changed. --yes skips the question", kNotDone);
  const std::string_view word = trim(before(answer, '\r'));
  if (!iequals(word, "y") && !iequals(word, "yes")) throw Stop("nothing was changed", kNotDone);
}

std::string count_of(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string read_whole_file(const std::string& path, size_t max_bytes) {
  const FileDescriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string bytes;
  std::array<char, 64 * kKiB> piece{};
  while (true) {
    const ssize_t size = file ? read(file.get(), piece.data(), piece.size()) : -1;
    if (size < 0) throw Stop(fmt::format("cannot read {}: {}", path, last_error()));
    if (size == 0) return bytes;
    bytes.append(piece.data(), static_cast<size_t>(size));
    if (bytes.size() > max_bytes) throw Stop(fmt::format("{} is larger than {} MiB", path, max_bytes / kMiB));
  }
}

void Progress::show(size_t done) {
  if (isatty(STDERR_FILENO) == 0) return;
  shown_ = true;
  std::string line = fmt::format("{} {}", label_, done);
  if (total_ > 0) {
    line =
        fmt::format("{} [{:<{}}] {}/{}", label_, std::string(kBarWidth * done / total_, '#'), kBarWidth, done, total_);
  }
  std::cerr << std::string(kWipeLine) + line;
}

void Progress::wipe() {
  if (std::exchange(shown_, false)) std::cerr << kWipeLine;
}

}  // namespace semel::cli
