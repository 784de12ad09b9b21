#pragma once

#include <boost/json/object.hpp>

#include "ledger.hpp"
#include "world.hpp"

namespace semel::sim {

inline constexpr std::string_view kReconcileTarget = "/reconcile";

/// The target of a saga's call. Any other that is not for reconciling or polling is a request's one step.
std::string step_target(size_t step, bool undoes);

/// The API, its `reconcile` and the sagas' services, at the far end of a bad network. They keep the conditions of the
/// promise and no more: what is not idempotent runs as often as it arrives.
class Services : Pinned {
 public:
  explicit Services(Ledger& ledger);
  ~Services();

  /// As `http::fetch`.
  net::Task<http::Fetched> call(std::string target, http::Ask ask, net::Deadline deadline);

  /// What became of an attempt. If it has not run, it now never will.
  boost::json::object verdict_on(const std::string& attempt);

 private:
  struct Message {
    /// Null for a question to `reconcile`.
    Call* call = nullptr;
    bool polls = false;
    /// Which of the call's tries it is.
    size_t number = 0;
    std::string attempt{};
  };
  using AnswerBox = std::shared_ptr<Mailbox<http::Fetched>>;

  void send(std::string_view target, const http::Ask& ask, const AnswerBox& box);
  net::Task<> carry(Message message, AnswerBox box);
  core::Answer serve(const Message& message);
  core::Answer execute(Call& call, const std::string& attempt);
  core::Answer refuse(const Message& message, int status);
  core::Answer new_answer(const Request& request, int status);

  Ledger& ledger_;
  /// Null for one that was called not done.
  std::map<std::string, const Call*> attempts_;
  size_t answers_ = 0;
};

/// The one that exists.
Services& services();

}  // namespace semel::sim
