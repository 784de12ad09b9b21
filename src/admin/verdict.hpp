// What an operator asks for, as it is written. Commands check it by the same rules before they send it.
#pragma once

#include <boost/json/object.hpp>

#include "core/doubt.hpp"

namespace semel::admin {

inline constexpr size_t kMaxVerdictsInCall = 1000;

struct Verdict {
  /// In lower case; or empty.
  std::string attempt{};
  /// Its `remark` is the note.
  core::Resolution resolution{};
};

// Each of these says what is wrong; or nothing.

/// A member that is misspelt must not be taken for one that is left out.
std::string check_members(const boost::json::object& given, std::initializer_list<std::string_view> known);

/// Reads `attempt` and `note`, which every change may have.
std::string read_attempt_and_note(const boost::json::object& given, Verdict& verdict);

std::string read_response(const boost::json::value& response, core::Resolution& resolution);

/// Reads `attempt`, `note`, `outcome` and `response`.
std::string read_verdict(const boost::json::object& given, Verdict& verdict);

}  // namespace semel::admin
