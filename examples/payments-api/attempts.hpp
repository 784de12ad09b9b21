#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "answer.hpp"
#include "refusal.hpp"

namespace payments {

// What became of each `Idempotency-Attempt`: the API's side of Semel's `reconcile`.
//
// The lock stands for a database transaction, in which the work and its row in a table of attempts commit together.
// Of the work and a question about it, whichever writes that row first decides.
class Attempts {
 public:
  // Does `work` and keeps its answer, unless the attempt has been called not done.
  Answer carry_out(const std::string& attempt, const auto& work) {
    const std::scoped_lock lock(mutex_);
    auto found = answers_.find(attempt);
    if (found == answers_.end()) found = answers_.emplace(attempt, work()).first;
    const std::optional<Answer>& answer = found->second;
    if (!answer) throw Refusal(409, "this attempt came too late and was not carried out; retry with the same key");
    return *answer;
  }

  // The attempt's answer; or nothing, and then it never runs. A mere look-up would not do, since the request may still
  // be on its way.
  std::optional<Answer> settle(const std::string& attempt) {
    const std::scoped_lock lock(mutex_);
    return answers_.try_emplace(attempt).first->second;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::optional<Answer>> answers_;
};

}  // namespace payments
