#pragma once

#include "admin/call.hpp"
#include "jobs/office.hpp"

namespace semel::admin {

/// An entry as an item of a listing, or nothing to leave it out.
using Describe = std::function<std::optional<boost::json::object>(const guard::Entry&, const jobs::Office::Desk&)>;

/// Answers `{"items", "next_cursor", "may_repeat"}` by the query's `limit` and `cursor`. The pages go through each
/// selection in each store.
net::Task<Answer> list_page(const jobs::Office& office, const Query& query, std::vector<store::Selection> selections,
                            Describe describe);

/// For a 503.
std::string store_failure(const jobs::Office::Desk& desk, std::string_view cause);

}  // namespace semel::admin
