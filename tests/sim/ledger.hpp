// What has really happened, and every check on it. Semel sees none of this.
#pragma once

#include <deque>
#include <set>

#include "database.hpp"
#include "jobs/terms.hpp"

namespace semel::sim {

struct Request;

/// One operation, as its clients mean it.
struct Key {
  std::string name;
  std::shared_ptr<const jobs::Terms> terms;
  /// Set where the route names callers.
  std::optional<size_t> only_caller;
  core::OperationId id{};

  /// The request that was executed, or whose job was stored.
  Request* winner = nullptr;
  /// The results that an operator has asked to forget.
  std::set<core::Attempt> to_forget{};
  bool replayed_in_calm = false;
};

/// One step of one request, in one direction. A request that is no saga has one step.
struct Call {
  Request* request = nullptr;
  size_t step = 0;
  bool undoes = false;

  /// Set once it has been carried out.
  std::optional<core::Answer> result{};
  size_t times_sent = 0;
  /// An operator has seen to it that this many of its tries will never arrive.
  size_t fenced = 0;
  std::string idempotency_key{};

  [[nodiscard]] bool idempotent() const;
};

/// One try of a client. Its number is in its body, and in every answer to it.
struct Request {
  size_t number;
  Key& key;
  size_t caller;
  size_t payload;
  net::Deadline sent_at;
  core::Operation operation{};
  std::string body{};
  /// Of its job.
  Bytes<16> nonce{};

  std::vector<Call> actions{};
  std::vector<Call> compensations{};
  std::vector<core::Answer> refusals{};
  /// An operator has asked to give its job up, and has been told that this was stored.
  bool cancelled = false;
  bool cancellation_confirmed = false;
  /// What its job has ended with; or 0.
  int final_status = 0;
  bool won = false;
  std::optional<core::Answer> replayed{};
  net::Deadline forgotten_at = net::kNever;
};

/// The number that follows `label` in `text`; or 0.
size_t number_after(std::string_view text, std::string_view label);

class Ledger : Pinned {
 public:
  explicit Ledger(Database& database);

  Request& new_request(Key& key, size_t caller, size_t payload);
  /// The one whose number is in `text`; or null.
  Request* request_in(std::string_view text);

  /// For when a call's first byte goes out. `attempt` is empty in a saga.
  void note_sending(Call& call, std::string_view attempt, std::string_view idempotency_key, std::string_view body);
  static void note_execution(Call& call, core::Answer result);

  /// These two are for what a client is told.
  void note_replay(Request& asker, const core::Record& record);
  void note_accepted(const Request& asker) const;

  /// For when all has settled.
  void check_ends() const;

  std::deque<Key> keys;

 private:
  void note_change(const store::RowId& id, const std::optional<guard::Entry>& before,
                   const std::optional<guard::Entry>& after);
  void check_lease(const Key& key, std::string_view attempt);
  void check_call_key(Call& call, std::string_view idempotency_key);
  [[nodiscard]] bool has_job_like(const Request& asker, bool cancelled) const;

  Database& database_;
  std::deque<Request> requests_;
  std::set<std::string, std::less<>> call_keys_;
};

}  // namespace semel::sim
