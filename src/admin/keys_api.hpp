#pragma once

#include "admin/admin.hpp"
#include "jobs/office.hpp"

namespace semel::admin {

/// Adds `/api/keys` and what is under it, `/api/info`, and `/api/openapi.json`, which describes them.
void add_keys_api(Admin& admin, const jobs::Office& office, std::string_view version);

}  // namespace semel::admin
