// Each returns the exit status, or throws what is to be printed.
#pragma once

#include "config/settings.hpp"

namespace semel::cli {

int serve(const config::Sources& sources);
int work(const config::Sources& sources);
int check(const config::Sources& sources);
int migrate(const config::Sources& sources);

}  // namespace semel::cli
