#pragma once

#include <boost/json/object.hpp>

#include "guard/clerk.hpp"

namespace semel::admin {

/// Null for 0, and for no text.
boost::json::value or_null(int number);
boost::json::value or_null(std::string_view text);

/// The schema `Record` of openapi.json.
boost::json::object record_json(const guard::Entry& entry, std::string_view route, std::string_view store);

/// What `Details` has besides: the history, and the stored response.
void add_details(const core::Found& found, boost::json::object& record);

}  // namespace semel::admin
