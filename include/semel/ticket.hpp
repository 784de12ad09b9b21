// Guarding one request step by step, which is all that an adapter for a framework needs.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace semel {

namespace library {
class Passage;
struct Setup;
}  // namespace library

using HeaderViews = std::vector<std::pair<std::string_view, std::string_view>>;

/// It points into the framework's own request.
struct Request {
  std::string_view method;
  /// The path and query, as they were sent.
  std::string_view target;
  HeaderViews headers{};
  std::string_view body{};
};

struct Response {
  int status = 200;
  std::vector<std::pair<std::string, std::string>> headers{};
  std::string body{};
};

/// Says that the handler has done nothing, which frees the key.
class Declined : public std::runtime_error {
 public:
  /// Over HTTP the caller gets the reason, as plain text.
  explicit Declined(const std::string& reason, int status = 422)
      : Declined({status, {{"Content-Type", "text/plain; charset=utf-8"}}, reason}) {}
  explicit Declined(Response answer) : std::runtime_error(answer.body), response(std::move(answer)) {}

  Response response;
};

/// One request's way through a guard:
///
///     Ticket ticket = guard.open(request);
///     ticket.wait();
///     if (ticket.may_run()) {
///       ... run the handler, and `close` the ticket ...
///       ticket.wait();
///     }
///     ... send `take_answer()` if there is one, or else the handler's response with `marks()` ...
///
/// One thread uses it at a time. Its lease is renewed until it is closed. Dropping it while it may run is a doubt.
class [[nodiscard]] Ticket {
 public:
  Ticket(std::shared_ptr<const library::Setup> setup, std::unique_ptr<library::Passage> passage);
  Ticket(Ticket&& other) noexcept;
  Ticket& operator=(Ticket&&) = delete;
  ~Ticket();

  /// Blocks until it is ready.
  void wait();

  /// Does what can be done without blocking. While this is false, call `when_further`, and then ask again.
  bool ready();

  /// Takes the next slow step elsewhere, and then calls `wake` from the store's thread, where it must not block. Until
  /// then the ticket must live, and be left alone.
  void when_further(std::function<void()> wake);

  [[nodiscard]] bool may_run() const;

  /// Unique for each run of a handler. Empty for a request that is not guarded.
  [[nodiscard]] std::string attempt() const;

  /// Tells it the handler's response, of which it takes a copy. One with no `body` is streamed, and is not kept.
  void close(int status, const HeaderViews& headers, std::optional<std::string_view> body);

  /// Tells it what the handler threw.
  void close(const std::exception_ptr& thrown);

  /// What to send if the handler did not run, or its response must not be sent. Throws what the handler threw, unless
  /// that was `Declined`.
  std::optional<Response> take_answer();

  /// Headers that replace those of their names in the handler's response. An empty value only removes.
  [[nodiscard]] HeaderViews marks() const;

 private:
  friend class Guard;

  std::shared_ptr<const library::Setup> setup_;
  std::unique_ptr<library::Passage> passage_;
};

namespace detail {

/// A handler may take the attempt as its last parameter.
template <class Handler, class... Arguments>
decltype(auto) call(Handler& handler, const std::string& attempt, Arguments&... arguments) {
  if constexpr (std::is_invocable_v<Handler&, Arguments&..., const std::string&>) {
    return handler(arguments..., attempt);
  } else {
    return handler(arguments...);
  }
}

}  // namespace detail
}  // namespace semel
