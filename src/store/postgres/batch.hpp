#pragma once

#include "store/postgres/connection.hpp"
#include "store/remote.hpp"

namespace semel::store::postgres {

/// A value above this is written and read alone, so that it holds up no batch.
inline constexpr size_t kLargeValue = 128 * kKiB;

/// `semel_apply` raises it when an unfinished write has missed its deadline.
inline constexpr std::string_view kTooLate = "SE001";

/// A call, and what its tries so far have shown.
struct Job {
  SharedCall call;
  /// The expected revision was not there. The next try waits for any transaction that is writing the row.
  bool awaits_writers = false;
  /// It expects no row, and yet wrote none. The next try may also replace an expired one.
  bool may_find_expired = false;
  bool is_large = false;

  [[nodiscard]] size_t bytes() const {
    const std::optional<Write>& next = call->next;
    return next ? next->value.size() : 0;
  }
};

/// Calls that are applied in one transaction.
class Batch {
 public:
  struct Terms {
    /// As it stands in the table.
    std::string_view space;
    /// How long to wait for a row's lock.
    Duration lock_wait;
    /// How long the server may be silent.
    Duration patience;
  };

  explicit Batch(std::vector<Job> jobs);

  /// Answers the calls whose fate is decided, and sets the clock. What only reads is answered ahead of the commit.
  net::Task<std::optional<Failure>> apply(Connection& connection, Terms terms, ServerClock& clock);

  /// Those that have no answer yet. They have changed nothing, and may be sent again.
  std::vector<Job> take_unanswered();

 private:
  [[nodiscard]] Statement statement(const Terms& terms, const ServerClock& clock) const;
  void answer_reads(const Rows& rows);
  void answer_writes(const Rows& rows);

  std::vector<Job> jobs_;
};

/// Shows that the server would take a batch, and sets the clock. It writes nothing.
net::Task<std::optional<Failure>> probe(Connection& connection, std::string_view space, Duration patience,
                                        ServerClock& clock);

}  // namespace semel::store::postgres
