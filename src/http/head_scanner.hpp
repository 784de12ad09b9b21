#pragma once

#include <string_view>

#include "http/message.hpp"

namespace semel::http {

/// Finds the blank line that ends a head or a list of trailers, looking at each byte once however it arrives.
/// It applies the limits, and refuses line endings on which parsers disagree.
class HeadScanner {
 public:
  struct Result {
    /// Through the blank line; 0 if more input is needed.
    size_t size = 0;
    Error error{};
  };

  /// `input` starts at the head's first byte in every call.
  Result scan(std::string_view input) {
    input = input.substr(0, kMaxHeadBytes);
    for (size_t end = 0; (end = input.find('\n', searched_)) != std::string_view::npos;) {
      const std::string_view line = input.substr(line_start_, end - line_start_);
      searched_ = line_start_ = end + 1;
      if (!line.ends_with('\r')) return {0, {Fault::malformed, "a line ends in LF and not in CRLF"}};
      if (line.size() == 1) {
        *this = HeadScanner();
        return {end + 1};
      }
      if (line[0] == ' ' || line[0] == '\t') return {0, {Fault::malformed, "a line starts with white space"}};
      if (lines_++ > kMaxHeaders) return {0, {Fault::head_too_large, "there are more than 200 header lines"}};
    }
    searched_ = input.size();
    if (searched_ == kMaxHeadBytes) return {0, {Fault::head_too_large, "the headers are larger than 64 KiB"}};
    return {};
  }

 private:
  size_t line_start_ = 0;
  size_t searched_ = 0;
  size_t lines_ = 0;
};

}  // namespace semel::http
