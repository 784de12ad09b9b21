// What the commands that list something share. `path` is that of a listing in the admin API.
#pragma once

#include "cli/operate/admin_client.hpp"
#include "cli/operate/table.hpp"

namespace semel::cli {

/// Calls `visit` with the items of each page, less any that have come before. `since` and `until` may be ages.
void for_each_page(AdminClient& client, const std::string& path, config::Strings filters,
                   const std::function<void(boost::json::array& items)>& visit);

struct Columns {
  Table::Row titles;
  std::function<Table::Row(const boost::json::object&)> cells;
};

/// As they come, so that any number of them fits in memory.
void print_table(AdminClient& client, const std::string& path, const config::Strings& filters, const Columns& columns);

/// One array. A failure leaves it open, so that no script takes a part for the whole.
void print_json_array(AdminClient& client, const std::string& path, const config::Strings& filters);

/// As a table shows an id, and a time.
std::string short_id(const std::string& id);
std::string short_time(const std::string& time);

/// The whole id of the one item whose id begins with `given`.
std::string complete_id(AdminClient& client, const std::string& path, const std::string& given);

}  // namespace semel::cli
