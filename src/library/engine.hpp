#pragma once

#include <mutex>

#include "guard/guard.hpp"
#include "net/loop_thread.hpp"
#include "semel/store.hpp"
#include "store/remote.hpp"

namespace semel::library {

/// An open store, and the thread that talks to it and renews leases while the host's code runs.
class Engine : Pinned {
 public:
  enum class Kind : uint8_t { memory, embedded, redis, postgres };
  using Opener = std::function<std::unique_ptr<store::Backend>(const store::RemoteOptions&)>;
  using Errand = std::function<net::Task<>()>;

  static Store start(Kind kind, StoreOptions options, const Opener& open);

  /// Waits for errands and for writes that the store has not yet taken.
  ~Engine();

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] const StoreOptions& options() const { return options_; }

  /// Does the errand on the engine's thread, and then calls `done` there.
  void send(Errand errand, std::function<void()> done);

  /// The same, and blocks until it is done.
  void run(Errand errand);

  /// For errands only.
  guard::Guard& guard();

  /// A memory store never makes anyone wait, so any thread may use this one for it, while it holds `direct_mutex`.
  guard::Guard& direct_guard();
  std::mutex& direct_mutex() { return direct_mutex_; }

  // These call the host, and never throw.
  void log(Severity severity, std::string_view message) const;
  void tell(std::vector<Event>& events) const;

  /// Where a guard's events go.
  [[nodiscard]] const core::EventSink& sink() const { return sink_; }

 private:
  struct State;

  Engine(Kind kind, StoreOptions options, const Opener& open);

  [[nodiscard]] bool is_own_thread() const { return std::this_thread::get_id() == thread_id_; }

  Kind kind_;
  StoreOptions options_;
  core::EventSink sink_;
  std::mutex direct_mutex_;
  /// Both are set while `thread_` starts.
  State* state_ = nullptr;
  std::thread::id thread_id_;
  std::unique_ptr<net::LoopThread<State>> thread_;
};

}  // namespace semel::library
