#pragma once

#include "core/saga.hpp"

namespace semel::jobs {

/// A step may be async behind another Semel, whose status page answers 200 whatever has become of the work. This gives
/// what such a page says, as if the step had answered so.
core::Heard heard_on_status_page(std::string_view page);

}  // namespace semel::jobs
