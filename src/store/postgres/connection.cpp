#include "store/postgres/connection.hpp"

#include <algorithm>

#include <fcntl.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include "net/offload.hpp"
#include "store/postgres/errors.hpp"

namespace semel::store::postgres {
namespace {

using Kind = Failure::Kind;

/// Without blocking, libpq moves all that is unsent after each partial write, which takes seconds for a large value.
constexpr size_t kMostSentFromLoop = 8 * kMiB;
/// A blocking write shows no progress, so it gets the time that it would take at this rate.
constexpr size_t kLeastBytesPerMs = 4 * kKiB;

size_t bytes_in(std::span<const Statement> statements) {
  size_t bytes = 0;
  for (const Statement& statement : statements) {
    for (const Parameter& parameter : statement.parameters) bytes += parameter ? parameter->size() : 0;
  }
  return bytes;
}

/// Such bytes have left the socket, so it does not become readable for them.
bool holds_decrypted_bytes(PGconn* connection) {
  const auto* tls = static_cast<const SSL*>(PQsslStruct(connection, "OpenSSL"));
  return tls != nullptr && SSL_pending(tls) > 0;
}

/// Ends a write that blocks on another thread, unless that is done.
struct Interrupter : Pinned {
  Interrupter(int fd, const net::Task<>& task) : socket(fd), writing(task) {}
  ~Interrupter() { interrupt(); }

  void interrupt() const {
    if (!writing.done()) shutdown(socket, SHUT_RDWR);
  }

  net::Task<> interrupt_at(net::Deadline deadline) const {
    co_await net::sleep_until(deadline);
    interrupt();
  }

  int socket;
  const net::Task<>& writing;
};

}  // namespace

net::Task<std::optional<Failure>> Connection::open(const Keywords& keywords, net::Deadline deadline) {
  std::vector<const char*> names;
  std::vector<const char*> values;
  for (const auto& [name, value] : keywords) {
    names.push_back(name.c_str());
    values.push_back(value.c_str());
  }
  names.push_back(nullptr);
  connection_.reset(PQconnectStartParams(names.data(), values.data(), 0));
  PGconn* const raw = connection_.get();
  PQsetErrorVerbosity(raw, PQERRORS_VERBOSE);
  PQsetNoticeProcessor(raw, [](void* /*unused*/, const char* /*notice*/) {}, nullptr);

  for (PostgresPollingStatusType step = PGRES_POLLING_WRITING; step != PGRES_POLLING_OK; step = PQconnectPoll(raw)) {
    if (PQstatus(raw) == CONNECTION_BAD) co_return login_failure(raw);
    // libpq may have changed sockets, to try again with or without TLS.
    if (!watch_socket()) co_return Failure{Kind::refused, "too many open files"};
    bool in_time = true;
    if (step == PGRES_POLLING_WRITING) in_time = co_await poller_->writable(deadline);
    if (step == PGRES_POLLING_READING) in_time = co_await poller_->readable(deadline);
    if (!in_time) co_return Failure{Kind::silent, "the server did not answer in time"};
  }
  ready_ = PQsetnonblocking(raw, 1) == 0 && PQenterPipelineMode(raw) == 1;
  if (!ready_) co_return break_off(Kind::refused);
  co_return std::nullopt;
}

bool Connection::watch_socket() {
  poller_.reset();
  socket_ = FileDescriptor(fcntl(PQsocket(connection_.get()), F_DUPFD_CLOEXEC, 0));
  if (socket_) poller_ = std::make_unique<net::Poller>(socket_.get());
  return poller_ != nullptr;
}

bool Connection::usable() const {
  // A server that was asked nothing speaks only to say goodbye.
  pollfd unasked{socket_.get(), POLLIN, 0};
  return ready_ && !in_call_ && poll(&unasked, 1, 0) == 0;
}

net::Task<Result> Connection::run(Statement statement, Duration patience, Preview preview) {
  net::Task<Result> running = transact({&statement, 1}, patience, std::move(preview));
  co_return co_await running;
}

net::Task<Result> Connection::transact(std::span<const Statement> statements, Duration patience, Preview preview) {
  if (!ready_ || in_call_) co_return Result{{}, Failure{Kind::refused, "the connection was closed"}};
  in_call_ = true;
  Result result;
  result.failure = co_await send(statements, patience);
  if (ready_) result = co_await receive(statements.size(), patience, std::move(preview));
  // After an error, the server has skipped the COMMIT and waits in the failed transaction.
  if (ready_ && result.failure) ready_ = enqueue({"ROLLBACK"}) && PQpipelineSync(connection_.get()) == 1;
  if (ready_ && result.failure) co_await receive(0, patience, nullptr);
  in_call_ = false;
  co_return result;
}

bool Connection::enqueue(const Statement& statement) {
  const Binding bound(statement);
  return PQsendQueryParams(connection_.get(), statement.sql, bound.count(), nullptr, bound.values.data(),
                           bound.sizes.data(), bound.formats.data(), Binding::kBinary) == 1;
}

bool Connection::enqueue_transaction(std::span<const Statement> statements) {
  return enqueue({"BEGIN ISOLATION LEVEL READ COMMITTED"}) &&
         std::ranges::all_of(statements, [this](const Statement& statement) { return enqueue(statement); }) &&
         PQsendFlushRequest(connection_.get()) == 1 && enqueue({"COMMIT"}) && PQpipelineSync(connection_.get()) == 1;
}

net::Task<std::optional<Failure>> Connection::send(std::span<const Statement> statements, Duration patience) {
  if (bytes_in(statements) > kMostSentFromLoop) co_return co_await send_from_pool(statements, patience);
  if (!enqueue_transaction(statements)) co_return break_off(Kind::lost);
  for (int unsent = PQflush(connection_.get()); unsent != 0; unsent = PQflush(connection_.get())) {
    if (unsent < 0) co_return break_off(Kind::lost);
    const bool in_time = co_await poller_->writable(net::after(patience));
    if (!in_time) co_return break_off(Kind::silent);
  }
  co_return std::nullopt;
}

net::Task<std::optional<Failure>> Connection::send_from_pool(std::span<const Statement> statements, Duration patience) {
  PGconn* const raw = connection_.get();
  bool sent = false;
  net::Task<> writing = net::offload([&] {
    sent = PQsetnonblocking(raw, 0) == 0 && enqueue_transaction(statements) && PQsetnonblocking(raw, 1) == 0;
  });
  const Interrupter interrupter(socket_.get(), writing);
  const net::Task<> timer =
      interrupter.interrupt_at(net::after(patience + Duration(bytes_in(statements) / kLeastBytesPerMs)));
  co_await writing;
  if (!sent) co_return break_off(Kind::lost);
  co_return std::nullopt;
}

net::Task<Result> Connection::receive(size_t statement_count, Duration patience, Preview preview) {
  Result result;
  // BEGIN is answered first. A null follows each answer.
  for (size_t answered = 0;;) {
    const std::optional<Failure> broken = co_await await_result(patience);
    if (broken && !result.failure) result.failure = broken;
    if (broken) break;
    PGresult* const answer = PQgetResult(connection_.get());
    if (answer == nullptr) continue;
    Rows rows(answer);
    if (PQresultStatus(answer) == PGRES_PIPELINE_SYNC) break;
    if (PQresultStatus(answer) == PGRES_FATAL_ERROR && !result.failure) {
      result.failure = statement_failure(answer, answered > statement_count);
      ready_ = !result.failure->may_have_committed();
      if (!ready_) break;
    }
    if (answered++ != statement_count || result.failure) continue;
    result.rows = std::move(rows);
    if (preview) preview(result.rows);
  }
  co_return result;
}

net::Task<std::optional<Failure>> Connection::await_result(Duration patience) {
  PGconn* const raw = connection_.get();
  while (PQisBusy(raw) != 0) {
    if (holds_decrypted_bytes(raw)) poller_->mark_readable();
    const bool in_time = co_await poller_->readable(net::after(patience));
    if (!in_time) co_return break_off(Kind::silent);
    poller_->forget_readable();
    if (PQconsumeInput(raw) == 0) co_return break_off(Kind::lost);
  }
  if (PQstatus(raw) == CONNECTION_BAD) co_return break_off(Kind::lost);
  co_return std::nullopt;
}

Failure Connection::break_off(Kind kind) {
  ready_ = false;
  return {kind, kind == Kind::silent ? "the server did not answer in time" : message_of(connection_.get())};
}

void Connection::Finish::operator()(pg_conn* connection) const { PQfinish(connection); }

}  // namespace semel::store::postgres
