#include "world.hpp"

#include <algorithm>
#include <bitset>

namespace semel::sim {
namespace {

enum class Family : uint8_t { deaths, pauses, store, api, broker };

struct FaultKind {
  std::string_view name;
  Family family;
  /// Of the chances that it gets, at the worst.
  uint16_t per_mille;
};

constexpr std::array<FaultKind, kFaultKinds> kFaults{{
    {"fault: process killed", Family::deaths, 50},
    {"fault: process told to drain", Family::deaths, 10},
    {"fault: process paused", Family::pauses, 70},
    {"fault: store unreachable", Family::store, 100},
    {"fault: store link cut under a write", Family::store, 150},
    {"fault: store call late", Family::store, 120},
    {"fault: store call lost", Family::store, 100},
    {"fault: store reply lost", Family::store, 200},
    {"fault: API unreachable", Family::api, 200},
    {"fault: API link cut under a call", Family::api, 200},
    {"fault: API call late", Family::api, 300},
    {"fault: API call lost", Family::api, 250},
    {"fault: API reply lost", Family::api, 300},
    {"fault: API answers 500", Family::api, 150},
    {"fault: API asks for a retry", Family::api, 200},
    {"fault: API declines", Family::api, 350},
    {"fault: message lost", Family::broker, 300},
    {"fault: message repeated", Family::broker, 500},
    {"fault: message late", Family::broker, 400},
    {"fault: broker's confirmation lost", Family::broker, 300},
}};

World* the_world = nullptr;

}  // namespace

World& world() { return *the_world; }

Inside::Inside(Process& process) : before_(std::exchange(world().running, &process)) {}
Inside::~Inside() { world().running = before_; }

World::World(uint64_t seed, Counts& counts, bool tracing) : dice_(seed), counts_(counts), tracing_(tracing) {
  the_world = this;
  lease = between(150ms, 500ms);
  calm_at = now + between(1500ms, 5s);
  // Some faults hide what others would bring out, so each run has its own mixture.
  std::bitset<5> families;
  for (size_t family = 0; family < families.size(); ++family) families[family] = !one_in(4);
  for (size_t at = 0; at < kFaultKinds; ++at) {
    const bool present = families[static_cast<size_t>(kFaults[at].family)] && !one_in(4);
    if (present) per_mille_[at] = static_cast<uint16_t>(1 + below(kFaults[at].per_mille));
  }
}

World::~World() { the_world = nullptr; }

/// SplitMix64. The standard's engines take longer to seed, and its distributions differ between libraries.
uint64_t World::draw() {
  uint64_t bits = dice_ += 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

Duration World::between(Duration least, Duration most) {
  return least + Duration(below(static_cast<size_t>((most - least).count()) + 1));
}

bool World::strikes(Fault fault) {
  const auto at = static_cast<size_t>(fault);
  if (calm() || per_mille_[at] == 0 || draw() % 1000 >= per_mille_[at]) return false;
  count(kFaults[at].name);
  return true;
}

bool World::loses_results() const {
  for (size_t at = 0; at < kFaultKinds; ++at) {
    if (per_mille_[at] > 0 && (kFaults[at].family == Family::deaths || kFaults[at].family == Family::api)) return true;
  }
  return false;
}

Time World::true_time() const {
  constexpr Time kBeginning{std::chrono::days(20'000)};
  return kBeginning + std::chrono::floor<Duration>(now.time_since_epoch());
}

Process* World::pick_ready() {
  Process* picked = nullptr;
  size_t candidates = 0;
  for (Process* process : processes) {
    if (process->ready.empty() || process->paused_until > now) continue;
    ++candidates;
    if (candidates == 1 || one_in(candidates)) picked = process;
  }
  return picked;
}

net::Deadline World::next_awakening() const {
  net::Deadline first = net::kNever;
  for (const Process* process : processes) {
    if (!process->ready.empty()) first = std::min(first, process->paused_until);
  }
  return first;
}

void World::count(std::string_view what) {
  ++counts_[what];
  if (tracing_) print_line(what);
}

void World::fail(std::string_view check, std::string_view detail) {
  if (!failure.empty()) return;
  failure = fmt::format("{}: {}", check, detail);
  trace("FAILED {}", failure);
  failed.notify();
}

void World::print_line(std::string_view text) const {
  const Duration since_start = std::chrono::floor<Duration>(now.time_since_epoch() - 1h);
  fmt::print("{:>6} ms  {:<9}  {}\n", since_start.count(), running->name, text);
}

}  // namespace semel::sim
