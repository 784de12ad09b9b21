// Semel's own errors (RFC 9457). docs/errors.md describes each.
#pragma once

#include <string>

#include "core/policy.hpp"
#include "http/message.hpp"

namespace semel::answer {

struct Problem {
  std::string_view code;
  int status;
  std::string_view title;
  std::string detail;
  /// In seconds. Empty if a retry would get the same answer.
  std::string_view retry_after{};
  int original_status = 0;
  /// For the log only, since it may describe the network behind Semel.
  std::string cause{};
  /// RFC 9110 requires one with a 401.
  std::string_view challenge = "Semel";

  [[nodiscard]] std::string json(Headers request = {}) const;
  /// Those that go with `json`.
  [[nodiscard]] std::vector<Header> headers() const;
};

namespace problems {

Problem key_missing(const core::Policy& policy);
Problem key_invalid(const core::Policy& policy, std::string_view cause);
Problem payload_mismatch(const core::Policy& policy);
Problem caller_unknown(const core::Policy& policy);
Problem token_refused(std::string_view cause, bool has_token);
Problem token_keys_unavailable(std::string_view cause);
Problem caller_mismatch();
Problem in_progress();
Problem still_running();
Problem outcome_unknown(int original_status);
Problem no_whole_answer(std::string_view cause, int original_status);
Problem response_not_kept(int original_status);
Problem request_too_large(const core::Policy& policy);
Problem nested_too_deeply();
Problem upstream_failed(http::Error error);
Problem upstream_unreachable(std::string_view url, std::string_view cause);
Problem store_unavailable(std::string_view cause);
Problem out_of_memory_budget();
Problem too_many_doubts();
Problem backlog_full();
Problem job_not_confirmed(std::string_view cause);
Problem rolled_back(std::string_view cause);
Problem commit_not_confirmed(std::string_view cause);
Problem not_authorized(int status);
Problem authorizer_unavailable(std::string_view url, std::string_view cause);
Problem input_not_text();
Problem operation_unknown();

/// A doubt that the API can be asked about is worth a retry sooner than one that waits for a person.
void expect_reconciling(Problem& problem);

/// For a request that could not be read.
Problem unreadable(http::Error error);

}  // namespace problems
}  // namespace semel::answer
