#include "library/engine.hpp"

#include <csignal>
#include <cstdio>

#include <fmt/core.h>
#include <semaphore.h>

#include "guard/claim.hpp"
#include "library/events.hpp"
#include "library/policy.hpp"
#include "store/memory/memory_store.hpp"

namespace semel {
namespace library {
namespace {

/// Signals are the host's, and a write to a closed socket must not raise one. Threads started from here inherit this.
struct SignalsBlocked {
  SignalsBlocked() {
    sigset_t signals;
    sigfillset(&signals);
    // Crash handlers and profilers need these.
    for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT, SIGPROF}) sigdelset(&signals, own);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  }
};

/// Unlike the standard library's, it may be destroyed as soon as `wait` returns, and it does not spin.
class Semaphore : Pinned {
 public:
  Semaphore() { sem_init(&semaphore_, 0, 0); }
  ~Semaphore() { sem_destroy(&semaphore_); }

  void post() { sem_post(&semaphore_); }
  void wait() {
    // It fails only when a signal interrupts it.
    while (sem_wait(&semaphore_) != 0) {
    }
  }

 private:
  sem_t semaphore_{};
};

/// Says what `call` threw, or nothing.
template <class Call>
std::optional<std::string> thrown_by(const Call& call) {
  try {
    call();
    return std::nullopt;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "something that is no std::exception";
  }
}

store::RemoteOptions remote_options(const Engine& engine) {
  const auto report = [&engine](store::Severity severity, std::string_view news) {
    engine.log(static_cast<Severity>(severity), news);
  };
  return {engine.options().space, engine.options().timeout, report};
}

}  // namespace

struct Engine::State : SignalsBlocked {
  State(Engine& owner, const Opener& open)
      : engine(owner),
        backend(open(remote_options(owner))),
        guard(*backend, *fallback, owner.options_.timeout, owner.sink_) {
    const std::string objection = net::Loop::current().run(guard.store().inspect());
    if (!objection.empty()) throw StoreError(objection);
    if (owner.kind_ == Kind::memory) direct.emplace(*backend, *fallback, owner.options_.timeout, owner.sink_);
    owner.state_ = this;
    owner.thread_id_ = std::this_thread::get_id();
  }

  net::Task<> perform(Errand errand, std::function<void()> done) const {
    net::Task<> doing = errand();
    co_await doing;
    if (const auto thrown = thrown_by(done)) engine.log(Severity::error, "a ticket's callback threw: " + *thrown);
  }

  net::Task<> drain(Semaphore& drained) {
    const net::Deadline deadline = net::after(engine.options_.drain_timeout);
    const bool errands_done = co_await errands.join(deadline);
    const bool writes_done = co_await guard.drain(deadline);
    if (!errands_done || !writes_done) {
      engine.log(Severity::error, "closing before the store has taken every result. Those keys will be in doubt");
    }
    drained.post();
  }

  Engine& engine;
  std::unique_ptr<store::Backend> backend;
  std::unique_ptr<store::Backend> fallback = store::open_memory();
  guard::Guard guard;
  std::optional<guard::Guard> direct;
  net::TaskGroup errands;
  net::Task<> draining;
};

Store Engine::start(Kind kind, StoreOptions options, const Opener& open) {
  require(!options.space.empty(), "space", "a name");
  require_duration(options.timeout, "timeout", 1ms);
  require_duration(options.drain_timeout, "drain_timeout", 0ms);
  const auto close = [](Engine* engine) {
    // A callback can let go of the last ticket, and no thread can wait for itself.
    if (engine->is_own_thread()) {
      std::thread([engine] { delete engine; }).detach();
    } else {
      delete engine;
    }
  };
  try {
    return Store({new Engine(kind, std::move(options), open), close});
  } catch (const std::runtime_error& error) {
    throw StoreError(fmt::format("semel: cannot use the store: {}", error.what()));
  }
}

Engine::Engine(Kind kind, StoreOptions options, const Opener& open)
    : kind_(kind),
      options_(std::move(options)),
      sink_(options_.on_event ? core::EventSink(Watched::collect) : [](const core::Event&) {}),
      thread_(std::make_unique<net::LoopThread<State>>(*this, open)) {}

Engine::~Engine() {
  Semaphore drained;
  thread_->post([&drained](State& state) { state.draining = state.drain(drained); });
  drained.wait();
}

void Engine::send(Errand errand, std::function<void()> done) {
  thread_->post([errand = std::move(errand), done = std::move(done)](State& state) mutable {
    state.errands.spawn(state.perform(std::move(errand), std::move(done)));
  });
}

void Engine::run(Errand errand) {
  if (is_own_thread()) throw std::logic_error("semel: a callback on the store's thread must not wait for the store");
  Semaphore done;
  send(std::move(errand), [&done] { done.post(); });
  done.wait();
}

guard::Guard& Engine::guard() { return state_->guard; }

// NOLINTNEXTLINE(bugprone-unchecked-optional-access): only a memory store is asked for it
guard::Guard& Engine::direct_guard() { return *state_->direct; }

void Engine::log(Severity severity, std::string_view message) const {
  if (options_.on_log) thrown_by([&] { options_.on_log(severity, message); });
}

void Engine::tell(std::vector<Event>& events) const {
  for (const Event& event : std::exchange(events, {})) {
    if (!options_.on_event) return;
    if (const auto thrown = thrown_by([&] { options_.on_event(event); }))
      log(Severity::error, "on_event threw: " + *thrown);
  }
}

}  // namespace library

void log_to_stderr(Severity severity, std::string_view message) {
  if (severity != Severity::info) std::fputs(fmt::format("semel: {}\n", message).c_str(), stderr);
}

Store memory_store(StoreOptions options) {
  const auto open = [](const store::RemoteOptions&) { return store::open_memory(); };
  return library::Engine::start(library::Engine::Kind::memory, std::move(options), open);
}

}  // namespace semel
