#include "store/postgres/batch.hpp"

#include "store/held.hpp"
#include "store/postgres/columns.hpp"

namespace semel::store::postgres {
namespace {

using Status = Reply::Status;

constexpr const char* kApply =
    "SELECT * FROM semel_apply("
    "$1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22)";

// The columns of its result.
constexpr int kPlace = 0;
constexpr int kOutcome = 1;
constexpr int kFoundRow = 2;
constexpr int kUpdatedAt = 3;

Time time_told(const Rows& rows) { return rows.at(rows.size() - 1, kUpdatedAt).time(); }

size_t index_of(const Rows& rows, int row) { return static_cast<size_t>(rows.at(row, kPlace).number() - 1); }

/// The arrays that `semel_apply` takes, each with one element for each call.
class CallArrays {
 public:
  void add(const Call& call) {
    static const Write no_write;
    const Write& write = call.next ? *call.next : no_write;
    const Columns columns = columns_of(write.value);
    ids_.add(as_text(call.id));
    expected_.add(call.expected ? Parameter(bigint(static_cast<int64_t>(*call.expected))) : std::nullopt);
    revisions_.add(bigint(static_cast<int64_t>(write.revision)));
    lifetimes_.add(interval(write.lifetime));
    unfinisheds_.add(boolean(write.unfinished));
    dues_.add(write.due_in ? Parameter(interval(*write.due_in)) : std::nullopt);
    records_.add(columns.record);
    responses_.add(columns.response);
    keys_.add(columns.key);
    methods_.add(columns.method);
    paths_.add(columns.path);
    payload_hashes_.add(columns.payload_hash);
    statuses_.add(columns.status);
    http_statuses_.add(columns.http_status);
  }

  void move_to(std::vector<Parameter>& parameters) {
    for (Array* array : {&ids_, &expected_, &revisions_, &lifetimes_, &unfinisheds_, &dues_, &records_, &responses_,
                         &keys_, &methods_, &paths_, &payload_hashes_, &statuses_, &http_statuses_}) {
      parameters.push_back(array->take());
    }
  }

 private:
  Array ids_{Type::bytea};
  Array expected_{Type::bigint};
  Array revisions_{Type::bigint};
  Array lifetimes_{Type::interval};
  Array unfinisheds_{Type::boolean};
  Array dues_{Type::interval};
  Array records_{Type::bytea};
  Array responses_{Type::bytea};
  Array keys_{Type::text};
  Array methods_{Type::text};
  Array paths_{Type::text};
  Array payload_hashes_{Type::bytea};
  Array statuses_{Type::text};
  Array http_statuses_{Type::integer};
};

}  // namespace

Batch::Batch(std::vector<Job> jobs) : jobs_(std::move(jobs)) {
  // Gateways that lock rows in one order do not deadlock. Calls for one row keep their order, so each gets its turn.
  std::ranges::stable_sort(jobs_, {}, [](const Job& job) { return as_text(job.call->id); });
}

net::Task<std::optional<Failure>> Batch::apply(Connection& connection, Terms terms, ServerClock& clock) {
  const Connection::Preview preview = [&](const Rows& rows) {
    clock.set(time_told(rows));
    answer_reads(rows);
  };
  for (const Job& job : jobs_) job.call->sent = true;
  net::Task<Result> running = connection.run(statement(terms, clock), terms.patience, preview);
  const Result result = co_await running;

  if (!result.failure) answer_writes(result.rows);
  for (const Job& job : jobs_) {
    if (result.failure && result.failure->may_have_committed()) {
      job.call->fail(result.failure->kind == Failure::Kind::silent ? RemoteStore::kTooSlow : RemoteStore::kUnreachable);
    }
    job.call->sent = false;
  }
  co_return result.failure;
}

std::vector<Job> Batch::take_unanswered() {
  std::erase_if(jobs_, [](const Job& job) { return job.call->reply.has_value(); });
  return std::move(jobs_);
}

Statement Batch::statement(const Terms& terms, const ServerClock& clock) const {
  net::Deadline deadline = net::kNever;
  Array awaited_ids(Type::bytea);
  Array creating(Type::integer);
  Array updating(Type::integer);
  Array deleting(Type::integer);
  CallArrays arrays;
  for (size_t at = 0; at < jobs_.size(); ++at) {
    const Job& job = jobs_[at];
    const Call& call = *job.call;
    arrays.add(call);
    if (job.awaits_writers) awaited_ids.add(as_text(call.id));
    if (at > 0 && jobs_[at - 1].call->id == call.id) continue;

    const std::string place = integer(static_cast<int32_t>(at + 1));
    if (call.next && !call.expected) creating.add(place);
    if (call.next && (call.expected || job.may_find_expired)) updating.add(place);
    if (!call.next && call.expected) deleting.add(place);
    if (call.next && call.next->unfinished) deadline = std::min(deadline, call.deadline);
  }
  const bool is_large = jobs_.size() == 1 && jobs_.front().is_large;
  Statement statement{
      kApply,
      {std::string(terms.space), std::to_string(std::max(terms.lock_wait, 1ms).count()),
       deadline != net::kNever ? Parameter(timestamptz(clock.at(deadline))) : std::nullopt,
       integer(is_large ? INT32_MAX : kLargeValue), awaited_ids.take(), creating.take(), updating.take(),
       deleting.take()},
  };
  arrays.move_to(statement.parameters);
  return statement;
}

/// The batch has not written these rows, so they are committed whatever becomes of it.
void Batch::answer_reads(const Rows& rows) {
  for (int row = 0; row < rows.size() - 1; ++row) {
    Job& job = jobs_.at(index_of(rows, row));
    Call& call = *job.call;
    const std::string_view outcome = rows.at(row, kOutcome).bytes();
    if (outcome == "too large") job.is_large = true;
    if (outcome == "held") call.answer({Status::not_sent, nullptr, {}, kHeldByTransaction});
    if (outcome != "found" && outcome != "absent") continue;

    SharedRow found = outcome == "found" ? read_row(rows, row, kFoundRow) : nullptr;
    const bool is_as_expected = call.is_swap && (found ? call.expected == found->revision : !call.expected);
    if (is_as_expected && (call.next || call.expected)) {
      // It lost a race, or had to let another call go first, or an expired row is in its way.
      job.may_find_expired = true;
    } else if (call.expected && !job.awaits_writers) {
      job.awaits_writers = true;
    } else {
      call.answer({is_as_expected ? Status::applied : Status::found, std::move(found), time_told(rows)});
    }
  }
}

void Batch::answer_writes(const Rows& rows) {
  std::vector<bool> wrote(jobs_.size(), true);
  for (int row = 0; row < rows.size() - 1; ++row) wrote.at(index_of(rows, row)) = false;
  for (size_t at = 0; at < jobs_.size(); ++at) {
    if (wrote[at]) jobs_[at].call->answer({Status::applied, nullptr, time_told(rows)});
  }
}

net::Task<std::optional<Failure>> probe(Connection& connection, std::string_view space, Duration patience,
                                        ServerClock& clock) {
  Batch batch({});
  const Batch::Terms terms{space, patience, patience};
  co_return co_await batch.apply(connection, terms, clock);
}

}  // namespace semel::store::postgres
