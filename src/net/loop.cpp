#include "net/loop.hpp"

#include <mutex>
#include <stdexcept>
#include <vector>

#include <boost/intrusive/set.hpp>

#include "net/doorbell.hpp"
#include "net/uv_handle.hpp"

namespace semel::net {
namespace {

constexpr int kMaxBusyTurns = 4;

thread_local Loop* current_loop = nullptr;

}  // namespace

struct Loop::State {
  uv_loop_t loop{};
  WaitList ready;
  Event idle;
  int busy_turns = 0;

  // A request sets several deadlines and almost never meets one, so all of them share one libuv timer.
  boost::intrusive::multiset<Wait, boost::intrusive::constant_time_size<false>> deadlines;
  uv_timer_t alarm{};
  Deadline alarm_at = kNever;

  std::mutex posted_mutex;
  std::vector<std::function<void()>> posted;
  std::unique_ptr<Doorbell> posted_bell;

  void run_posted() {
    std::vector<std::function<void()>> batch;
    {
      const std::lock_guard lock(posted_mutex);
      batch.swap(posted);
    }
    for (const auto& work : batch) work();
  }

  void set_alarm() {
    if (deadlines.empty() || deadlines.begin()->deadline_ >= alarm_at) return;
    alarm_at = deadlines.begin()->deadline_;
    const Duration delay = std::max(0ms, std::chrono::ceil<Duration>(alarm_at - Clock::now()));
    const auto ring = [](uv_timer_t* timer) {
      static_cast<State*>(timer->data)->alarm_at = kNever;
      uv_stop(timer->loop);  // Some versions run timers before they poll, and would then block.
    };
    uv_update_time(&loop);
    uv_timer_start(&alarm, ring, static_cast<uint64_t>(delay.count()), 0);
  }
};

Loop::Loop() : state_(std::make_unique<State>()) {
  if (const int error = uv_loop_init(&state_->loop)) throw std::runtime_error(uv_strerror(error));
  current_loop = this;
  uv_timer_init(&state_->loop, &state_->alarm);
  state_->alarm.data = state_.get();
  state_->posted_bell = std::make_unique<Doorbell>([this] { state_->run_posted(); });
}

Loop::~Loop() {
  state_->posted_bell.reset();
  uv_close(reinterpret_cast<uv_handle_t*>(&state_->alarm), nullptr);
  uv_run(&state_->loop, UV_RUN_DEFAULT);
  uv_loop_close(&state_->loop);
  current_loop = nullptr;
}

Loop& Loop::current() { return *current_loop; }

uv_loop_s* Loop::handle() { return &state_->loop; }

void Loop::post(std::function<void()> work) {
  const std::lock_guard lock(state_->posted_mutex);
  state_->posted.push_back(std::move(work));
  state_->posted_bell->ring();
}

void Loop::turn() {
  State& state = *state_;
  state.set_alarm();
  uv_run(&state.loop, state.ready.empty() && !state.idle.awaited() ? UV_RUN_ONCE : UV_RUN_NOWAIT);

  const Deadline now = Clock::now();
  while (!state.deadlines.empty() && state.deadlines.begin()->deadline_ <= now) wake(*state.deadlines.begin(), false);

  if (state.idle.awaited() && (state.ready.empty() || ++state.busy_turns >= kMaxBusyTurns)) {
    state.busy_turns = 0;
    state.idle.notify();
  }

  while (!state.ready.empty()) {
    const std::coroutine_handle<> task = state.ready.front().task_;
    state.ready.pop_front();
    task.resume();
  }
}

void Loop::set_timer(Wait& wait) { state_->deadlines.insert(state_->deadlines.end(), wait); }

void Loop::wake(Wait& wait, bool woken) {
  wait.list_base_hook::unlink();
  wait.set_base_hook::unlink();
  wait.woken_ = woken;
  state_->ready.push_back(wait);
}

void Wait::await_suspend(std::coroutine_handle<> task) {
  task_ = task;
  if (list_ != nullptr) list_->push_back(*this);
  if (deadline_ != kNever) Loop::current().set_timer(*this);
}

Wait yield() {
  WaitList& ready = Loop::current().state_->ready;
  return {&ready, kNever, ready.empty()};
}

Wait until_idle() { return Loop::current().state_->idle.wait(); }

void Event::notify() {
  while (!waiting_.empty()) Loop::current().wake(waiting_.front(), true);
}

unsigned available_cores() { return uv_available_parallelism(); }

}  // namespace semel::net
