// What the targets make of their input.
#pragma once

#include <random>
#include <vector>

#include "base/header.hpp"

namespace semel::fuzz {

using Lines = std::vector<Header>;

/// The parts of a request that has passed the HTTP parser: one line, header lines, an empty line and a body.
struct Sample {
  explicit Sample(std::string_view input) : first_line(cut(input, '\n')) {
    for (std::string_view line; !(line = cut(input, '\n')).empty();) {
      const std::string_view name = cut(line, ':');
      if (is_token(name)) headers.push_back({name, trim(line)});
    }
    body = input;
  }

  std::string_view first_line;
  Lines headers;
  std::string_view body;
};

inline Lines with(Lines headers, const Header& more) {
  headers.push_back(more);
  return headers;
}

/// Choices that follow from the input alone, so that a finding repeats.
class Dice {
 public:
  explicit Dice(std::string_view input) : random_(std::hash<std::string_view>()(input)) {}
  size_t below(size_t count) { return random_() % count; }

 private:
  std::minstd_rand random_;
};

}  // namespace semel::fuzz
