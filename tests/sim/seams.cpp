// All that the simulator puts in place of Semel's own code: the event loop, the clocks, the random numbers, and the
// function that makes an HTTP call.
#include <boost/intrusive/set.hpp>

#include "net/doorbell.hpp"
#include "net/loop.hpp"
#include "services.hpp"
#include "world.hpp"

namespace semel::sim {

// NOLINTBEGIN(misc-use-internal-linkage): the linker needs them
int read_virtual_clock(clockid_t clock, timespec* time) asm("__wrap_clock_gettime");
int draw_bytes(unsigned char* into, int size) asm("__wrap_RAND_bytes");
// NOLINTEND(misc-use-internal-linkage)

[[gnu::used]] int read_virtual_clock(clockid_t clock, timespec* time) {
  const bool wall = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE;
  const std::chrono::nanoseconds since =
      wall ? (world().true_time() + world().running->skew).time_since_epoch() : world().now.time_since_epoch();
  *time = {since / 1s, (since % 1s).count()};
  return 0;
}

[[gnu::used]] int draw_bytes(unsigned char* into, int size) {
  World& dice = world();
  for (auto left = static_cast<size_t>(size); left > 0;) {
    const uint64_t bits = dice.draw();
    const size_t taken = std::min(left, sizeof bits);
    left -= taken;
    std::memcpy(into + left, &bits, taken);
  }
  return 1;
}

}  // namespace semel::sim

namespace semel::http {

net::Task<Fetched> fetch(Client& /*client*/, const Url& url, Ask ask, net::Deadline deadline) {
  return sim::services().call(url.target, std::move(ask), deadline);
}

}  // namespace semel::http

namespace semel::net {
namespace {

Loop* only_loop = nullptr;

}  // namespace

/// One loop runs all processes.
struct Loop::State {
  boost::intrusive::multiset<Wait, boost::intrusive::constant_time_size<false>> deadlines;
};

Loop::Loop() : state_(std::make_unique<State>()) { only_loop = this; }
Loop::~Loop() { only_loop = nullptr; }
Loop& Loop::current() { return *only_loop; }

/// Takes one step in one process. If none can, time jumps to when one can.
void Loop::turn() {
  sim::World& world = sim::world();
  if (sim::Process* process = world.pick_ready()) {
    world.running = process;
    if (!process->may_step()) return;
    const std::coroutine_handle<> task = process->ready.front().task_;
    process->ready.pop_front();
    task.resume();
    return;
  }
  auto& deadlines = state_->deadlines;
  const Deadline first = deadlines.empty() ? kNever : deadlines.begin()->deadline_;
  world.now = std::max(world.now, std::min(first, world.next_awakening()));
  while (!deadlines.empty() && deadlines.begin()->deadline_ <= world.now) wake(*deadlines.begin(), false);
}

void Loop::set_timer(Wait& wait) { state_->deadlines.insert(wait); }

void Loop::wake(Wait& wait, bool woken) {  // NOLINT(readability-convert-member-functions-to-static)
  wait.list_base_hook::unlink();
  wait.set_base_hook::unlink();
  wait.woken_ = woken;
  wait.list_->push_back(wait);
}

void Wait::await_suspend(std::coroutine_handle<> task) {
  task_ = task;
  if (list_ != nullptr) list_->push_back(*this);
  // From here on it says where the task goes when it is woken, whichever process wakes it.
  list_ = &sim::world().running->ready;
  if (deadline_ != kNever) Loop::current().set_timer(*this);
}

void Event::notify() {
  while (!waiting_.empty()) Loop::current().wake(waiting_.front(), true);
}

Wait yield() { return sleep(0ms); }
Wait until_idle() { return sleep(0ms); }

Doorbell::Doorbell(std::function<void()> answer) : answer_(std::move(answer)) {}
Doorbell::~Doorbell() = default;
void Doorbell::ring() { answer_(); }

}  // namespace semel::net
