// Each target takes any bytes, and throws `Broken` if the code that reads them breaks one of its promises.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace semel::fuzz {

void check_http(std::string_view input);
void check_keys(std::string_view input);
void check_fingerprints(std::string_view input);
void check_rows(std::string_view input);
void check_settings(std::string_view input);

struct Broken : std::logic_error {
  using std::logic_error::logic_error;
};

inline void require(bool holds, const char* promise) {
  if (!holds) throw Broken(std::string("it is not so that ") + promise);
}

}  // namespace semel::fuzz
