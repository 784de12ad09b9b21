#include "store/embedded/embedded_store.hpp"

#include <map>

#include "net/doorbell.hpp"
#include "net/offload.hpp"
#include "store/embedded/engine.hpp"

namespace semel::store {
namespace {

using embedded::Archive;
using embedded::Change;
using embedded::Engine;
using enum Reply::Status;

/// Does a loop's waiting for the engine, which itself never blocks a caller.
class EmbeddedStore final : public Store {
 public:
  explicit EmbeddedStore(Engine& engine) : engine_(engine) {}
  ~EmbeddedStore() override { engine_.forget(progress_); }

  net::Task<Reply> get(RowId id, net::Deadline deadline) override { return run(id, std::nullopt, deadline); }

  Reply peek(const RowId& id) override {
    Engine::Archived unread;
    std::optional<Engine::Step> step = engine_.step(id, std::nullopt, unread);
    return step && step->batch <= engine_.durable() ? std::move(step->reply) : Reply{not_sent};
  }

  net::Task<Reply> swap(RowId id, std::optional<Revision> expected, std::optional<Write> next,
                        net::Deadline deadline) override {
    return run(id, Change{expected, make_row(std::move(next), engine_.now())}, deadline);
  }

  net::Task<Page> list(Selection selection, std::string cursor, net::Deadline deadline) override {
    std::optional<std::string> after = from_hex(cursor);
    if (!after) co_return Page{.failure = kBadCursor};
    PageIds ids(selection, std::move(*after));
    bool readable = false;
    net::Task<> finding = net::offload([&] { readable = engine_.offer_all(ids); });
    co_await finding;
    if (!readable) co_return Page{.failure = kUnreadable};
    co_return co_await ids.fetch(*this, deadline);
  }

  net::Task<Work> find_work(size_t most, net::Deadline /*deadline*/) override { co_return engine_.find_work(most); }

 private:
  static constexpr std::string_view kUnreadable = "a row cannot be read";

  net::Task<Reply> run(RowId id, std::optional<Change> change, net::Deadline deadline) {
    Engine::Archived archived;
    std::optional<Engine::Step> step;
    while (!(step = engine_.step(id, change, archived))) {
      Archive::Read read = engine_.archive().read_cached(id);
      if (read.status == Archive::Read::Status::needs_disk) {
        net::Task<> reading = net::offload([&] { read = engine_.archive().read(id); });
        co_await reading;
      }
      if (read.status != Archive::Read::Status::ok) co_return Reply{not_sent, nullptr, {}, kUnreadable};
      archived.row = std::move(read.row);
    }

    const Reply::Status unsure = step->reply.status == applied ? unknown : not_sent;
    while (step->batch > engine_.durable()) {
      if (engine_.failed()) co_return Reply{unsure, nullptr, {}, Engine::kFailedCause};
      awaited_.notify();
      const bool in_time = co_await waiting_[step->batch].wait(deadline);
      if (!in_time) co_return Reply{unsure, nullptr, {}, "the disk did not take a write in time"};
    }
    co_return std::move(step->reply);
  }

  /// Runs after the other tasks of a turn, so that all of their writes share a batch.
  net::Task<> ask_for_commits() {
    while (true) {
      co_await awaited_.wait();
      co_await net::until_idle();
      if (!waiting_.empty()) engine_.commit(waiting_.begin()->first, progress_);
    }
  }

  void wake_finished() {
    const uint64_t through = engine_.failed() ? UINT64_MAX : engine_.durable();
    while (!waiting_.empty() && waiting_.begin()->first <= through) {
      waiting_.begin()->second.notify();
      waiting_.erase(waiting_.begin());
    }
    if (!waiting_.empty()) awaited_.notify();
  }

  Engine& engine_;
  std::map<uint64_t, net::Event> waiting_;
  net::Event awaited_;
  net::Doorbell progress_{[this] { wake_finished(); }};
  net::Task<> asking_ = ask_for_commits();
};

class EmbeddedBackend final : public Backend {
 public:
  explicit EmbeddedBackend(EmbeddedOptions options) : engine_(std::move(options)) {}

  std::unique_ptr<Store> connect() override { return std::make_unique<EmbeddedStore>(engine_); }

 private:
  Engine engine_;
};

}  // namespace

std::unique_ptr<Backend> open_embedded(EmbeddedOptions options) {
  return std::make_unique<EmbeddedBackend>(std::move(options));
}

}  // namespace semel::store
