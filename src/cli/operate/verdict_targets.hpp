// Which operation each line of a verdict file is about.
#pragma once

#include "cli/operate/verdict_file.hpp"

namespace semel::cli {

/// Gives an `id` to each line that names exactly one doubt. One that names none stays without, and one that names
/// several is a mistake. So is a `key` that is not that of the line's `id` or `attempt`.
void find_doubts(AdminClient& client, std::vector<VerdictLine>& lines, Mistakes& mistakes);

/// Drops the lines that say again what another says. One that says otherwise is a mistake.
void drop_repeats(std::vector<VerdictLine>& lines, Mistakes& mistakes);

}  // namespace semel::cli
