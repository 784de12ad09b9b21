#include "store/redis/master.hpp"

namespace semel::store::redis {
namespace {

using Step = Errand::Step;

// A script holds up all of the server's other clients.
constexpr size_t kMaxBatchCalls = 256;
constexpr size_t kMaxBatchBytes = 1 * kMiB;
// One for the server to work on, and one on its way. More would only queue behind each other's WAIT.
constexpr size_t kMaxBatchesUnderWay = 2;

/// With these Redis refuses a script before it begins.
bool nothing_was_done(std::string_view code) {
  constexpr auto kCodes = std::to_array<std::string_view>(
      {"READONLY", "LOADING", "BUSY", "MASTERDOWN", "CLUSTERDOWN", "NOAUTH", "TRYAGAIN"});
  return icontains(kCodes, code);
}

void fail_all(std::span<const SharedCall> calls, const Answer& answer, Node& node) {
  if (!answer.lost()) node.report("script", Severity::error, "refuses a command: " + answer.error());
  const bool untouched = nothing_was_done(before(answer.error(), ' '));
  for (const SharedCall& call : calls) {
    if (untouched) call->sent = false;
    call->fail(answer.lost() ? "the connection to it broke" : "it refuses the command");
  }
}

bool is_unfinished(const std::optional<Write>& write) { return write && write->unfinished; }
size_t value_size(const std::optional<Write>& write) { return write ? write->value.size() : 0; }

}  // namespace

Master::Master(Context& context, net::HostPort address, Reroute reroute)
    : context_(context),
      address_(std::move(address)),
      reroute_(std::move(reroute)),
      node_(context, address_, changed_) {
  sending_ = send_batches();
}

void Master::submit(Errand errand) {
  if (!node_.outage().empty()) {
    errand.call->fail(node_.outage());
    return;
  }
  queue_.push_back(std::move(errand));
  changed_.notify();
}

net::Task<> Master::settle(net::Deadline deadline) {
  while (!node_.connection() && node_.outage().empty() && net::Clock::now() < deadline)
    co_await changed_.wait(deadline);
}

net::Task<Answer> Master::ask(Command command, bool asking, net::Deadline deadline) {
  co_await settle(deadline);
  const std::shared_ptr<Connection> connection = node_.connection();
  if (!connection) co_return Answer();
  if (asking) std::ignore = connection->ask({"ASKING"});
  co_return co_await connection->ask(command, deadline);
}

net::Task<> Master::send_batches() {
  const auto can_send = [this] {
    return node_.connection() && node_.connection()->failure().empty() && batches_under_way_ < kMaxBatchesUnderWay;
  };
  while (true) {
    co_await changed_.wait();
    if (!queue_.empty()) co_await net::until_idle();
    while (!queue_.empty() && can_send()) batches_.spawn(run_batch(take_batch(), node_.connection()));
    for (; !queue_.empty() && !node_.outage().empty(); queue_.pop_front()) queue_.front().call->fail(node_.outage());
  }
}

std::vector<Master::Parcel> Master::take_batch() {
  std::vector<Parcel> parcels;
  // In a cluster, a command must keep to one slot.
  const bool by_bucket = context_.url.kind == Url::Kind::cluster;
  std::map<size_t, size_t> parcel_of_bucket;
  const net::Deadline now = net::Clock::now();
  for (size_t calls = 0, bytes = 0; !queue_.empty() && calls < kMaxBatchCalls && bytes < kMaxBatchBytes;
       queue_.pop_front()) {
    auto& [call, step, asking] = queue_.front();
    // A caller that was cancelled does not time its call out.
    if (call->deadline <= now) call->fail(RemoteStore::kTooSlow);
    if (call->reply) continue;
    size_t place = parcels.size();
    if (step == Step::row_and_set)
      place = parcel_of_bucket.try_emplace(by_bucket ? bucket_of(call->id) : 0, place).first->second;
    if (place == parcels.size()) parcels.push_back({step, asking, {}, {}});
    call->sent = step != Step::set_first;
    ++calls;
    bytes += value_size(call->next);
    parcels[place].calls.push_back(std::move(call));
  }
  return parcels;
}

net::Task<> Master::run_batch(std::vector<Parcel> parcels, std::shared_ptr<Connection> connection) {
  ++batches_under_way_;
  const std::string_view closed = node_.closed_to_new_keys();
  Access access = closed.empty() ? Access::create : Access::change;
  if (node_.refuses_writes()) access = Access::read;
  bool writes = false;
  for (Parcel& parcel : parcels) {
    parcel.answering = send(parcel, *connection, access);
    writes = writes || std::ranges::any_of(parcel.calls, &Call::is_swap);
  }
  // What a writer finds of its own earlier write may not have reached a replica.
  bool replicated = access != Access::read;
  if (writes && replicated) replicated = co_await node_.await_replicas(*connection);
  for (Parcel& parcel : parcels) {
    const Answer answer = co_await parcel.answering;
    if (answer.failed()) {
      handle_error(parcel, answer, *connection);
    } else if (parcel.step == Step::set_first) {
      send_again(parcel.calls.front(), Step::row_alone);
    } else {
      hand_out(parcel, answer, replicated, closed);
    }
  }
  --batches_under_way_;
  changed_.notify();
}

net::Task<Answer> Master::send(const Parcel& parcel, Connection& connection, Access access) {
  if (parcel.asking) std::ignore = connection.ask({"ASKING"});
  const KeyNames& names = context_.names;
  const RowId& first = parcel.calls.front()->id;
  if (parcel.step == Step::set_first)
    return connection.ask({"SADD", names.unfinished(bucket_of(first)), names.row(first)});
  const bool known = std::exchange(knows_script_[static_cast<size_t>(access)], true);
  return run_script(connection, names, node_.clock, parcel.calls, {access, parcel.step == Step::row_and_set, known});
}

void Master::hand_out(const Parcel& parcel, const Answer& answer, bool replicated, std::string_view closed) {
  node_.clock.set(time_of(answer));
  if (closed.empty()) node_.note_room();
  for (size_t index = 0; const SharedCall& call : parcel.calls) {
    std::optional<Reply> reply = reply_in(answer, index++);
    if (!reply) {
      send_again(call, parcel.step);  // The server's clock may have jumped, and is now known better.
    } else if (!replicated && (reply->status == Reply::Status::applied || call->expected)) {
      call->fail("no replica confirmed the write");
    } else {
      if (reply->status == Reply::Status::full) reply->cause = closed;
      call->answer(std::move(*reply));
    }
  }
}

void Master::handle_error(const Parcel& parcel, const Answer& answer, Connection& connection) {
  const std::string error = answer.error();
  const std::string_view code = before(error, ' ');
  const bool takes_no_writes = code == "MISCONF" || code == "NOREPLICAS";
  if (code == "NOSCRIPT") knows_script_ = {};
  if (code == "OOM") node_.note_full();
  if (takes_no_writes) node_.note_refusing_writes(error);
  if (code == "READONLY") connection.close("it has become a replica");

  const std::optional<Redirect> redirect = redirect_in(answer);
  if (parcel.step == Step::row_and_set && (code == "ASK" || code == "TRYAGAIN")) {
    // A name that stays in a set for too long is harmless, and a listing removes it.
    for (const SharedCall& call : parcel.calls)
      send_again(call, is_unfinished(call->next) ? Step::set_first : Step::row_alone);
  } else if (code == "OOM" || takes_no_writes) {
    // The next script creates no row, and so needs no new name in a set.
    const Step step = parcel.step == Step::set_first ? Step::row_alone : parcel.step;
    for (const SharedCall& call : parcel.calls) send_again(call, step);
  } else if (redirect || code == "NOSCRIPT") {
    for (const SharedCall& call : parcel.calls) send_again(call, parcel.step, redirect);
  } else {
    fail_all(parcel.calls, answer, node_);
  }
}

void Master::send_again(const SharedCall& call, Step step, const std::optional<Redirect>& redirect) {
  call->sent = false;
  reroute_({call, step, redirect && !redirect->for_good}, redirect);
}

std::optional<Redirect> Master::redirect_in(const Answer& answer) const {
  const std::string error = answer.error();
  if (context_.url.kind != Url::Kind::cluster || !(error.starts_with("MOVED ") || error.starts_with("ASK "))) return {};
  // As in `MOVED 3999 10.0.0.5:6379`. IPv6 has no brackets here, and no host means the same one.
  const std::string_view target = std::string_view(error).substr(error.rfind(' ') + 1);
  const size_t colon = target.rfind(':');
  const std::optional<uint16_t> port = parse_number<uint16_t>(target.substr(colon + 1));
  if (!port) return {};
  return Redirect{{colon == 0 ? address_.host : std::string(target.substr(0, colon)), *port},
                  error.starts_with("MOVED")};
}

}  // namespace semel::store::redis
