#pragma once

#include "cli/operate/verdict_file.hpp"

namespace semel::cli {

/// A verdict, and what has come of it so far.
struct Ruling {
  VerdictLine line;
  /// As in the admin API; or `already-resolved`, for a conflict that agrees.
  std::string result{};
  std::string detail{};
  /// Of the record, if there is one.
  std::string attempt{};
  std::string key{};
  std::string request{};
  std::string started_at{};
};

/// Sends them in as few calls as the API allows, and fills in what came of each. It stops when the store fails, and
/// throws. Those that were not sent then stay as they were.
void send_verdicts(AdminClient& client, const std::vector<Ruling*>& rulings, bool dry_run);

}  // namespace semel::cli
