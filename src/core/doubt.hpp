// How a doubt is settled by someone other than its holder.
#pragma once

#include "core/history.hpp"
#include "core/policy.hpp"

namespace semel::core {

/// Why the API is to be asked.
enum class Prompt : uint8_t { retry, sweep };

/// False for a job that is stuck for any reason but that its one request has an unknown outcome.
bool is_resolvable(const Record& record);

/// False while someone else is asking, and for a pause after each question that settled nothing.
bool may_ask(const Found& found, Prompt prompt);

/// The encoded record that tells others, for `lease`, that the API is being asked.
std::string while_asking(const Found& found, Duration lease);

/// The same once a question has settled nothing.
std::string after_asking(const Found& found, std::string_view why_unsettled);

/// What someone has found out about an attempt.
struct Resolution {
  bool done = false;
  int status = 0;
  /// As `pack_header` wrote them.
  std::string headers{};
  std::string body{};
  Actor by = Actor::person;
  /// For the history.
  std::string remark{};
};

/// The encoded record that follows a doubt. A job that was not done is due again.
std::string resolve(const Policy& policy, const Found& found, const Resolution& resolution);

}  // namespace semel::core
