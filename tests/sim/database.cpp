#include "database.hpp"

#include "store/memory/memory_store.hpp"
#include "world.hpp"

namespace semel::sim {
namespace {

using store::Reply;
using ReplyBox = std::shared_ptr<Mailbox<Reply>>;

constexpr std::string_view kStoreTrouble = "it did not answer";

Reply no_reply(Reply::Status status) { return {.status = status, .cause = kStoreTrouble}; }

struct Swap {
  store::RowId id;
  std::optional<store::Revision> expected;
  std::optional<store::Write> next;
  net::Deadline deadline;
};

net::Task<> carry_swap(Database& database, Swap swap, ReplyBox box) {
  // The writer hears of a cut at once, and may write again while this is still on its way.
  const bool cut = world().strikes(Fault::store_cut);
  if (cut) box->put(no_reply(Reply::Status::unknown));
  const Duration there = cut && world().one_in(2) ? world().long_while() : world().delay(Fault::store_late);
  co_await net::sleep(there);

  Reply reply = no_reply(Reply::Status::unknown);
  const bool overdue = world().now >= swap.deadline;
  if (overdue && swap.next && swap.next->unfinished) {
    world().count("store: overdue write refused");
  } else if (!world().strikes(Fault::store_call_lost)) {
    Reply real = database.commit(swap.id, swap.expected, std::move(swap.next));
    const bool unseen = cut || overdue || world().strikes(Fault::store_reply_lost);
    if (unseen && real.status == Reply::Status::applied) world().count("store: write applied with no reply");
    if (!unseen) reply = std::move(real);
  }
  co_await net::sleep(world().delay(Fault::store_late));
  box->put(std::move(reply));
}

/// A read leaves no mark, so the worst that a delay can do is to make it stale.
template <class Result>
net::Task<Result> carry_read(net::Task<Result> read, Result failure, net::Deadline deadline) {
  const bool unreachable = world().strikes(Fault::store_unreachable);
  const net::Deadline arrives_at = net::after(world().delay(Fault::store_late));
  co_await net::sleep_until(std::min(arrives_at, deadline));
  if (unreachable || arrives_at > deadline) co_return failure;
  co_return read.await_resume();
}

class BadLink final : public store::Store {
 public:
  BadLink(Database& database, store::Store& rows) : database_(database), rows_(rows) {}

  net::Task<Reply> get(store::RowId id, net::Deadline deadline) override {
    return carry_read(rows_.get(id, deadline), no_reply(Reply::Status::not_sent), deadline);
  }

  /// As in the embedded store, a row is at hand only some of the time.
  Reply peek(const store::RowId& id) override {
    return world().one_in(3) ? rows_.peek(id) : no_reply(Reply::Status::not_sent);
  }

  net::Task<store::Page> list(store::Selection selection, std::string cursor, net::Deadline deadline) override {
    return carry_read(rows_.list(std::move(selection), std::move(cursor), deadline), {.failure = kStoreTrouble},
                      deadline);
  }

  net::Task<store::Work> find_work(size_t most, net::Deadline deadline) override {
    return carry_read(rows_.find_work(most, deadline), {.failure = kStoreTrouble}, deadline);
  }

  net::Task<Reply> swap(store::RowId id, std::optional<store::Revision> expected, std::optional<store::Write> next,
                        net::Deadline deadline) override {
    if (world().strikes(Fault::store_unreachable)) co_return no_reply(Reply::Status::not_sent);
    const auto box = std::make_shared<Mailbox<Reply>>();
    send({id, expected, std::move(next), deadline}, box);
    co_await box->wait(deadline);
    co_return std::move(box->value).value_or(no_reply(Reply::Status::unknown));
  }

 private:
  void send(Swap swap, const ReplyBox& box) {
    world().trace("sends a {} for {}", swap.next ? "write" : "deletion", short_name(swap.id));
    const Inside inside(world().outside);
    world().in_flight.spawn(carry_swap(database_, std::move(swap), box));
  }

  Database& database_;
  store::Store& rows_;
};

}  // namespace

Database::Database()
    : memory_(store::open_memory({.clock = [] { return world().true_time(); }})), rows_(memory_->connect()) {}

std::unique_ptr<store::Store> Database::connect() { return std::make_unique<BadLink>(*this, *rows_); }

std::optional<guard::Entry> Database::peek(const store::RowId& id) {
  Reply reply = rows_->get(id, net::kNever).await_resume();
  return reply.row ? guard::Entry::of(id, std::move(reply.row), reply.now) : std::nullopt;
}

Reply Database::commit(const store::RowId& id, std::optional<store::Revision> expected,
                       std::optional<store::Write> next) {
  const std::optional<guard::Entry> before = peek(id);
  Reply reply = rows_->swap(id, expected, std::move(next), net::kNever).await_resume();
  if (reply.status == Reply::Status::applied) watcher(id, before, peek(id));
  return reply;
}

}  // namespace semel::sim
