#include "answer/identity.hpp"

#include "core/caller.hpp"
#include "core/coding.hpp"
#include "core/path.hpp"

namespace semel::answer {
namespace {

constexpr size_t kHeavyBytes = 128 * kKiB;

}  // namespace

bool is_heavy(Headers headers, std::string_view body) { return body.size() > kHeavyBytes || core::is_coded(headers); }

std::optional<Problem> problem_of(const core::KeySearch& search, const core::Policy& policy) {
  if (search.result == core::KeySearch::Result::invalid) return problems::key_invalid(policy, search.cause);
  if (search.result == core::KeySearch::Result::too_deep) return problems::nested_too_deeply();
  return policy.require_key ? std::optional(problems::key_missing(policy)) : std::nullopt;
}

core::Operation operation_for(const core::Policy& policy, const Addressing& request, const core::Key& key,
                              std::string_view caller) {
  core::Operation operation{
      .key_as_sent = key.as_sent,
      .method = upper(request.method),
      .path = core::normalize_path(request.path),
  };
  operation.id =
      core::operation_id({request.space, key.canonical, operation.method, operation.path, caller, policy.observes()});
  if (caller.empty())
    operation.credentials = core::hash_credentials(policy, operation.id, request.host, request.headers);
  return operation;
}

Earlier judge_earlier(const core::Policy& policy, const guard::Handled& read) {
  if (read.result == guard::Handled::Result::unavailable && policy.on_store_down == core::OnStoreDown::refuse) {
    return {.problem = problems::store_unavailable(read.cause)};
  }
  return {.stands = read.entry && read.entry->found.state() != core::Record::State::released};
}

}  // namespace semel::answer
