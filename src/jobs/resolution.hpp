#pragma once

#include <boost/json/value.hpp>

#include "core/doubt.hpp"

namespace semel::jobs {

struct ReadResolution {
  core::Resolution resolution{};
  /// Fixed text that says what is wrong; or empty.
  std::string_view mistake{};
};

/// Reads `{"outcome": "not_done"}` or `{"outcome": "done", "response": {"status", "headers", "body"}}`, whether the API
/// or an operator says it. `body_base64` may stand for `body`. Other members are ignored.
ReadResolution read_resolution(const boost::json::value& said);

}  // namespace semel::jobs
