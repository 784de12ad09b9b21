#pragma once

#include <boost/json/object.hpp>

#include "guard/clerk.hpp"

namespace semel::admin {

/// The schema `Record` of openapi.json.
boost::json::object record_json(const guard::Entry& entry, std::string_view route, std::string_view store);

/// What `Details` has besides: the history, and the stored response.
void add_details(const core::Found& found, boost::json::object& record);

}  // namespace semel::admin
