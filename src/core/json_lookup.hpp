#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace semel::core {

struct JsonLookup {
  enum class Result : uint8_t {
    found,
    /// Or null.
    absent,
    not_text,
    repeated,
    /// The text is not valid JSON, yet seems to have the member. A more lenient parser would find it.
    unreadable,
    too_deep,
  };

  Result result = Result::absent;
  /// A string's characters, or a number as it is spelled.
  std::string text;
  bool is_number = false;
};

JsonLookup look_up_json(std::string_view json, std::string_view pointer);

bool is_json_text(std::string_view text);

}  // namespace semel::core
