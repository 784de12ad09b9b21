#pragma once

#include <optional>
#include <string>
#include <vector>

#include <boost/json/object.hpp>

namespace semel::cli {

/// A verdict's `response`, from `--status`, `--body` and each `--header`. Unless a header says what the body is, its
/// bytes do.
boost::json::object given_response(int status, const std::optional<std::string>& body_file,
                                   const std::vector<std::string>& header_lines);

}  // namespace semel::cli
