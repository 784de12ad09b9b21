// Results go to standard output. Questions, progress and remarks go to standard error.
#pragma once

#include <stdexcept>
#include <string>

#include "base/pinned.hpp"

namespace semel::cli {

/// The exit status when all worked, but what was asked for was not done, or not all of it.
inline constexpr int kNotDone = 3;
inline constexpr int kUsageError = 2;

/// Ends a command with this message, if it is not empty, and exit status.
class Stop : public std::runtime_error {
 public:
  explicit Stop(const std::string& message, int exit_status = 1) : std::runtime_error(message), status(exit_status) {}
  int status;
};

/// With `\uXXXX` for each character that a terminal would obey and not show. JSON keeps its meaning.
std::string printable(std::string_view text);

/// To standard output. Throws if that fails, so that no result is cut short unnoticed.
void print_out(std::string_view text);

/// One line to standard error, made printable.
void remark(std::string_view line);

/// Throws unless the answer on standard input is yes.
void confirm(std::string_view question);

/// As in `1 doubt` and `40000 doubts`.
std::string count_of(size_t count, std::string_view noun);

/// `-` is standard input.
std::string read_whole_file(const std::string& path, size_t max_bytes);

/// A line that shows how far the work is, if standard error is a terminal. It is wiped at the end.
class Progress : Pinned {
 public:
  /// With a `total` of 0 it has only a count, and no bar.
  Progress(std::string_view label, size_t total) : label_(label), total_(total) {}
  ~Progress() { wipe(); }

  void show(size_t done);
  void wipe();

 private:
  std::string label_;
  size_t total_;
  bool shown_ = false;
};

}  // namespace semel::cli
