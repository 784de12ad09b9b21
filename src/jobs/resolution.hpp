#pragma once

#include <boost/json/value.hpp>

#include "core/doubt.hpp"

namespace semel::jobs {

struct ReadResolution {
  core::Resolution resolution{};
  /// Fixed text that says what is wrong; or empty.
  std::string_view mistake{};
};

/// Reads `{"status", "headers", "body"}` into those members of `resolution`, and says what is wrong, or nothing.
/// `body_base64` may stand for `body`. Other members are ignored.
std::string_view read_response(const boost::json::value& response, core::Resolution& resolution);

/// Reads `{"outcome": "not_done"}` or `{"outcome": "done", "response": ...}`, whether the API or an operator says it.
ReadResolution read_resolution(const boost::json::value& said);

}  // namespace semel::jobs
