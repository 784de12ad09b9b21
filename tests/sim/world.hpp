// Time, chance and faults for one run. All of them follow from the seed.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "base/packing.hpp"
#include "base/text.hpp"
#include "net/task_group.hpp"

namespace semel::sim {

enum class Fault : uint8_t {
  crash,
  drain,
  pause,
  store_unreachable,
  store_cut,
  store_late,
  store_call_lost,
  store_reply_lost,
  api_unreachable,
  api_cut,
  api_late,
  api_call_lost,
  api_reply_lost,
  api_fails,
  api_busy,
  api_declines,
  message_lost,
  message_repeated,
  message_late,
  confirmation_lost,
};

inline constexpr size_t kFaultKinds = static_cast<size_t>(Fault::confirmation_lost) + 1;

/// How often each fault and each rare path has come up.
using Counts = std::map<std::string_view, uint64_t>;

/// Tasks that are paused together, and die together.
class Process : Pinned {
 public:
  explicit Process(std::string its_name) : name(std::move(its_name)) {}
  virtual ~Process() = default;

  /// Is asked each time before one of its tasks goes on. False if something has befallen it instead.
  virtual bool may_step() { return true; }

  std::string name;
  /// How wrong its wall clock is.
  Duration skew{};
  net::Deadline paused_until;
  net::WaitList ready;
};

/// Sets whose are the tasks that start in a scope.
class Inside : Pinned {
 public:
  explicit Inside(Process& process);
  ~Inside();

 private:
  Process* before_;
};

class World : Pinned {
 public:
  World(uint64_t seed, Counts& counts, bool tracing);
  ~World();

  uint64_t draw();
  size_t below(size_t end) { return draw() % end; }
  bool one_in(size_t times) { return below(times) == 0; }
  Duration between(Duration least, Duration most);
  /// What a healthy network takes.
  Duration hop() { return between(1ms, 4ms); }
  /// Often longer than a lease or a time-out.
  Duration long_while() { return between(1ms, 3 * lease); }
  Duration delay(Fault lateness) { return strikes(lateness) ? long_while() : hop(); }

  /// Whether the fault happens here and now.
  bool strikes(Fault fault);
  [[nodiscard]] bool calm() const { return now >= calm_at; }
  /// False if this run has only faults after which a key's holder still knows its result, and can store it.
  [[nodiscard]] bool loses_results() const;

  [[nodiscard]] Time true_time() const;

  /// One of those that have a task to run; or null.
  Process* pick_ready();
  /// When the first pause that holds up a task ends.
  [[nodiscard]] net::Deadline next_awakening() const;

  void count(std::string_view what);
  [[nodiscard]] bool tracing() const { return tracing_; }
  template <class... Values>
  void trace(fmt::format_string<Values...> format, Values&&... values) const {
    if (tracing_) print_line(fmt::format(format, std::forward<Values>(values)...));
  }

  /// Ends the run. The first failure counts.
  void fail(std::string_view check, std::string_view detail);

  net::Deadline now{1h};
  net::Deadline calm_at;
  Duration lease{};
  /// The store, the broker, the APIs and the people, none of whom crash.
  Process outside{"outside"};
  std::vector<Process*> processes{&outside};
  Process* running = &outside;
  /// What is on its way outside, and no longer depends on its sender.
  net::TaskGroup in_flight;
  std::string failure;
  net::Event failed;

 private:
  void print_line(std::string_view text) const;

  uint64_t dice_;
  std::array<uint16_t, kFaultKinds> per_mille_{};
  Counts& counts_;
  bool tracing_;
};

/// The one that exists.
World& world();

/// For traces: the end of an id, in hex.
template <size_t kSize>
std::string short_name(const Bytes<kSize>& id) {
  return world().tracing() ? to_hex(as_text(id).substr(kSize - 3)) : "";
}

/// Carries an answer to a caller who may have stopped waiting, or died. The first one counts.
template <class Value>
struct Mailbox {
  std::optional<Value> value;
  net::Event filled;

  void put(Value given) {
    if (!value) value = std::move(given);
    filled.notify();
  }

  net::Wait wait(net::Deadline deadline) { return filled.wait_unless(value.has_value(), deadline); }
};

}  // namespace semel::sim
