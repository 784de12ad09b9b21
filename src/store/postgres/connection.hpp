#pragma once

#include <functional>
#include <span>

#include "base/file_descriptor.hpp"
#include "net/poller.hpp"
#include "net/task.hpp"
#include "store/postgres/url.hpp"
#include "store/postgres/values.hpp"

struct pg_conn;

namespace semel::store::postgres {

// SQLSTATE codes.
inline constexpr std::string_view kReadOnly = "25006";
inline constexpr std::string_view kDeadlock = "40P01";
inline constexpr std::string_view kDiskFull = "53100";
inline constexpr std::string_view kLockTimeout = "55P03";

struct Failure {
  enum class Kind : uint8_t {
    /// Nothing was committed, and nothing will be.
    refused,
    /// The same, and trying again is useless until a person has changed something.
    misconfigured,
    /// The connection broke. The transaction may have been committed, or may yet be.
    lost,
    /// The same, for a server that stopped answering.
    silent,
  };

  Kind kind;
  /// For the log. It never holds a password or a parameter.
  std::string message;
  /// The SQLSTATE, if the server gave one.
  std::string code{};

  [[nodiscard]] bool may_have_committed() const { return kind == Kind::lost || kind == Kind::silent; }
};

struct Result {
  /// Those of the last statement.
  Rows rows{};
  std::optional<Failure> failure{};
};

/// One connection that never blocks its loop. It keeps no state in the session, so it may lead to a pooler.
/// One task uses it at a time. A call that is cancelled leaves it unusable.
class Connection : Pinned {
 public:
  /// Sees the last statement's rows while the commit is still under way.
  using Preview = std::function<void(const Rows&)>;

  Connection() = default;

  /// The `keywords` must name one server, in a way that needs no name server. See `Connector`.
  net::Task<std::optional<Failure>> open(const Keywords& keywords, net::Deadline deadline);

  /// False once it has broken, or if the server has closed it since the last call. So ask before sending.
  [[nodiscard]] bool usable() const;

  /// Runs the statements as one transaction at READ COMMITTED, in one round trip. Only the last may return many rows.
  /// Gives up when nothing has moved for as long as `patience`.
  net::Task<Result> transact(std::span<const Statement> statements, Duration patience, Preview preview = {});
  net::Task<Result> run(Statement statement, Duration patience, Preview preview = {});

 private:
  struct Finish {
    void operator()(pg_conn* connection) const;
  };

  [[nodiscard]] bool watch_socket();
  [[nodiscard]] bool enqueue(const Statement& statement);
  [[nodiscard]] bool enqueue_transaction(std::span<const Statement> statements);
  net::Task<std::optional<Failure>> send(std::span<const Statement> statements, Duration patience);
  net::Task<std::optional<Failure>> send_from_pool(std::span<const Statement> statements, Duration patience);
  net::Task<Result> receive(size_t statement_count, Duration patience, Preview preview);
  net::Task<std::optional<Failure>> await_result(Duration patience);
  Failure break_off(Failure::Kind kind);

  std::unique_ptr<pg_conn, Finish> connection_;
  /// A duplicate, because libpq closes its own without notice, and the number could be in other use by then.
  FileDescriptor socket_;
  std::unique_ptr<net::Poller> poller_;
  bool ready_ = false;
  bool in_call_ = false;
};

}  // namespace semel::store::postgres
