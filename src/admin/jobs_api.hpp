#pragma once

#include "admin/admin.hpp"
#include "jobs/office.hpp"

namespace semel::admin {

/// Adds `/api/jobs` and what is under it.
void add_jobs_api(Admin& admin, const jobs::Office& office);

}  // namespace semel::admin
