#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <type_traits>
#include <utility>

namespace semel::net {

namespace detail {

template <class T>
struct TaskResult {
  std::optional<T> value;
  void return_value(T result) { value.emplace(std::move(result)); }
};

template <>
struct TaskResult<void> {
  void return_void() {}
};

}  // namespace detail

/// A coroutine on the calling thread's loop. It starts at once, so work that needs no waiting never suspends, and
/// two tasks run side by side until they are awaited. Destroying an unfinished task cancels it.
///
/// Failures are values. An exception that escapes a task is a broken invariant, and stops the process.
template <class T = void>
class [[nodiscard]] Task {
 public:
  struct promise_type : detail::TaskResult<T> {
    struct ResumeAwaiting : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
        return self.promise().awaiting;
      }
    };

    std::coroutine_handle<> awaiting = std::noop_coroutine();

    // Telling the allocator the size spares it a look-up.
    static void* operator new(size_t size) { return ::operator new(size); }  // NOLINT(misc-new-delete-overloads)
    static void operator delete(void* frame, size_t size) { ::operator delete(frame, size); }

    Task get_return_object() { return Task(std::coroutine_handle<promise_type>::from_promise(*this)); }
    std::suspend_never initial_suspend() noexcept { return {}; }
    ResumeAwaiting final_suspend() noexcept { return {}; }
    void unhandled_exception() { std::terminate(); }
  };

  /// No task at all, which counts as done.
  Task() = default;
  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  Task& operator=(Task&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Task() {
    if (handle_) handle_.destroy();
  }

  [[nodiscard]] bool done() const { return !handle_ || handle_.done(); }

  [[nodiscard]] bool await_ready() const { return done(); }
  void await_suspend(std::coroutine_handle<> awaiting) { handle_.promise().awaiting = awaiting; }
  T await_resume() {
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a task that is done has its value
    if constexpr (!std::is_void_v<T>) return std::move(*handle_.promise().value);
  }

 private:
  explicit Task(std::coroutine_handle<promise_type> handle) : handle_(handle) {}

  std::coroutine_handle<promise_type> handle_;
};

}  // namespace semel::net
