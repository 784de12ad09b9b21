#pragma once

#include "cli/operate/listing.hpp"

namespace semel::cli {

/// A record, with its history.
boost::json::object fetch_key(AdminClient& client, const std::string& id_or_prefix);

/// The same, for people.
std::string describe_key(const boost::json::object& record);

}  // namespace semel::cli
