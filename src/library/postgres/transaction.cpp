#include <libpq-fe.h>

#include "guard/readings.hpp"
#include "library/policy.hpp"
#include "library/postgres/inbox.hpp"
#include "library/setup.hpp"
#include "net/backoff.hpp"
#include "semel/postgres.hpp"

namespace semel {
namespace library {
namespace {

using core::Verdict;
using Kind = core::Event::Kind;
using Status = store::Reply::Status;

/// A claim that fails looks once more, since whoever was in its way may just have finished.
constexpr int kMostClaims = 2;

constexpr std::array kBegins{"BEGIN", "BEGIN ISOLATION LEVEL READ COMMITTED", "BEGIN ISOLATION LEVEL REPEATABLE READ",
                             "BEGIN ISOLATION LEVEL SERIALIZABLE"};

/// The key is held by a row that is not yet committed. If the process dies, it goes with the handler's writes.
class TransactionKeeper final : public Keeper {
 public:
  TransactionKeeper(Route& route, pg_conn* connection, Isolation isolation)
      : route_(route),
        connection_(connection),
        begin_(kBegins.at(static_cast<size_t>(isolation))),
        inbox_(connection, route.engine) {
    const PGTransactionStatusType status = PQtransactionStatus(connection);
    // One that is broken is an outage, and not a mistake.
    require(status == PQTRANS_IDLE || status == PQTRANS_UNKNOWN, "in_transaction",
            "a connection with no transaction open");
  }

  [[nodiscard]] Pace pace(bool /*has_key*/) const override { return Pace::blocking; }

  net::Task<guard::Handled> read(store::RowId id) override { co_return guard::handled_by(id, inbox_.get(id)); }

  net::Task<guard::Admission> admit(const Watched& operation) override {
    operation_ = &operation;
    guard::Admission admission = try_admit();
    waits_ = admission.verdict == Verdict::in_progress && net::Clock::now() < give_up_at_;
    if (waits_) co_return admission;
    const core::Attempt* attempt = admission.entry.row ? &admission.record().attempt : nullptr;
    route_.engine.sink()({claim_ ? Kind::claimed : guard::event_kind(admission), route_.policy, operation,
                          claim_ ? &claim_->attempt : attempt, admission.record().status, admission.cause});
    co_return admission;
  }

  std::optional<net::Deadline> ask_again_at() override {
    return waits_ ? std::optional(std::min(net::after(pauses_.next()), give_up_at_)) : std::nullopt;
  }

  Refusal admit_without_key() override {
    const std::optional<Inbox::Failure> failure = inbox_.run({begin_}).failure;
    return failure ? Refusal(answer::problems::store_unavailable(cause_of(*failure))) : std::nullopt;
  }

  [[nodiscard]] std::optional<core::Attempt> attempt() const override {
    return claim_ ? std::optional(claim_->attempt) : std::nullopt;
  }

  [[nodiscard]] bool still_holds() const override { return true; }

  net::Task<Refusal> settle(const core::Ending& ending, bool is_said) override {
    if (ending.outcome == core::Outcome::keep) co_return commit(ending);
    inbox_.roll_back();
    // The handler knows of work outside the database, which the rollback has not undone.
    const bool in_doubt =
        is_said && ending.outcome == core::Outcome::doubt && write(ending, replaced_).status == Status::applied;
    emit(in_doubt ? Kind::put_in_doubt : Kind::released, ending.status, ending.cause);
    co_return std::nullopt;
  }

 private:
  guard::Admission try_admit() {
    const store::RowId& id = operation_->id;
    for (int claims = 0; claims < kMostClaims; ++claims) {
      const guard::Handled read = guard::handled_by(id, inbox_.get(id));
      if (read.result == guard::Handled::Result::unavailable) return {.cause = read.cause};
      const Verdict verdict = read.entry ? core::judge(route_.policy, *operation_, read.entry->found) : Verdict::run;
      if (read.entry && verdict != Verdict::run) return {verdict, nullptr, *read.entry};

      const store::Reply reply = claim(read.entry);
      if (reply.status == Status::applied) return {Verdict::run};
      inbox_.roll_back();
      if (reply.status != Status::found) return {.cause = reply.cause};
    }
    return {Verdict::in_progress};
  }

  store::Reply claim(const std::optional<guard::Entry>& earlier) {
    if (const auto failure = inbox_.run({begin_}).failure)
      return {.status = Status::not_sent, .cause = cause_of(*failure)};
    core::Record record = core::claim(route_.policy, *operation_, random_.attempt(), net::system_time());
    notes_ = earlier ? core::pack_notes(core::history(earlier->found)) : "";
    record.notes = notes_;
    replaced_ = earlier ? std::optional(earlier->row->revision) : std::nullopt;
    revision_ = random_.revision();
    store::Reply reply = inbox_.put(operation_->id, replaced_, guard::write_of(route_.policy, record, revision_));
    if (reply.status == Status::applied) claim_ = record;
    return reply;
  }

  store::Reply write(const core::Ending& ending, std::optional<store::Revision> expected) {
    const std::optional<core::Record> next = claim_ ? core::settle(route_.policy, *claim_, ending) : std::nullopt;
    if (!next) return {Status::found};
    return inbox_.put(operation_->id, expected, guard::write_of(route_.policy, *next, random_.revision()));
  }

  Refusal commit(const core::Ending& ending) {
    // A result that the handler has left unread may be an error.
    while (PGresult* unread = PQgetResult(connection_)) {
      const ExecStatusType status = PQresultStatus(unread);
      PQclear(unread);
      if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT || status == PGRES_COPY_BOTH)
        return undo("a COPY in it was not ended");
    }
    if (PQstatus(connection_) != CONNECTION_OK) return undo("its connection broke");
    if (PQtransactionStatus(connection_) == PQTRANS_INERROR) return undo("a statement in it failed");
    if (PQtransactionStatus(connection_) == PQTRANS_IDLE) {
      // If it committed, so did the claim, which lapses into a doubt.
      route_.engine.log(Severity::error, "a handler ended its transaction by itself. Leave that to Semel");
      return unconfirmed(ending, "the handler ended the transaction");
    }
    if (claim_) {
      if (const store::Reply reply = write(ending, revision_); reply.status != Status::applied)
        return undo(reply.cause);
    }
    if (const auto failure = inbox_.run({"COMMIT"}).failure) {
      return failure->may_have_committed() ? unconfirmed(ending, cause_of(*failure)) : undo(cause_of(*failure));
    }
    emit(Kind::kept, ending.status, "");
    return std::nullopt;
  }

  answer::Problem undo(std::string_view cause) {
    inbox_.roll_back();
    emit(Kind::released, 0, cause);
    return answer::problems::rolled_back(cause);
  }

  [[nodiscard]] answer::Problem unconfirmed(const core::Ending& ending, std::string_view cause) const {
    emit(Kind::unconfirmed, ending.status, cause);
    return answer::problems::commit_not_confirmed(cause);
  }

  void emit(Kind kind, int status, std::string_view cause) const {
    if (claim_) route_.engine.sink()({kind, route_.policy, *operation_, &claim_->attempt, status, cause});
  }

  Route& route_;
  pg_conn* connection_;
  const char* begin_;
  Inbox inbox_;
  guard::Random random_;
  net::Deadline give_up_at_ = net::after(route_.policy.wait);
  net::Backoff pauses_{2ms, 50ms};
  bool waits_ = false;
  const Watched* operation_ = nullptr;
  std::string notes_;
  std::optional<core::Record> claim_;
  /// Of the row that left the key free, and of the claim.
  std::optional<store::Revision> replaced_;
  store::Revision revision_ = 0;
};

}  // namespace
}  // namespace library

Guard in_transaction(const Guard& guard, pg_conn* connection, Isolation isolation) {
  library::Setup setup = library::Setup::of(guard);
  library::require(setup.engine->kind() == library::Engine::Kind::postgres, "in_transaction",
                   "a guard on a postgres_store");
  library::require(connection != nullptr, "in_transaction", "a connection");
  setup.make_keeper = [connection, isolation](library::Route& route) {
    return std::make_unique<library::TransactionKeeper>(route, connection, isolation);
  };
  return setup.as_guard();
}

}  // namespace semel
