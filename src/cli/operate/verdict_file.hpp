#pragma once

#include "cli/operate/admin_client.hpp"

namespace semel::cli {

struct VerdictLine {
  size_t number = 0;
  /// In lower case. Each is empty unless the line has it, but `find_doubts` fills in `id`.
  std::string id{};
  std::string attempt{};
  std::string key{};
  /// These tell apart the doubts of one key.
  std::string method{};
  std::string path{};
  /// Its `outcome`, `response` and `note`.
  boost::json::object verdict{};
  /// Of the line, in the file.
  size_t size = 0;
};

/// Gathers what is wrong with a file, so that all of it is told at once.
class Mistakes {
 public:
  explicit Mistakes(std::string file) : file_(std::move(file)) {}

  void add(size_t line, std::string_view mistake);
  void throw_if_any() const;

 private:
  std::string file_;
  size_t count_ = 0;
};

/// Throws unless every line is blank or a verdict.
std::vector<VerdictLine> read_verdict_file(const std::string& file);

}  // namespace semel::cli
