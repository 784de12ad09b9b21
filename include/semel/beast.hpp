// The adapter for Boost.Beast, with C++20 coroutines. It never blocks its executor.
#pragma once

#include <condition_variable>
#include <mutex>
#include <utility>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/http/message.hpp>
#include <boost/beast/http/string_body.hpp>

#include "semel/guard.hpp"

namespace semel {

using BeastRequest = boost::beast::http::request<boost::beast::http::string_body>;
using BeastResponse = boost::beast::http::response<boost::beast::http::string_body>;

namespace detail {

/// Keeps an execution context from being destroyed while the store's thread has yet to post to it.
class StepsInFlight final : public boost::asio::execution_context::service {
 public:
  static inline boost::asio::execution_context::id id;

  explicit StepsInFlight(boost::asio::execution_context& context) : service(context) {}

  void count(int change) {
    const std::lock_guard lock(mutex_);
    count_ += change;
    if (count_ == 0) landed_.notify_all();
  }

 private:
  void shutdown() override {
    std::unique_lock lock(mutex_);
    landed_.wait(lock, [this] { return count_ == 0; });
  }

  std::mutex mutex_;
  std::condition_variable landed_;
  int count_ = 0;
};

struct TakeStep {
  Ticket* ticket;

  template <class Resume>
  void operator()(Resume resume) const {
    namespace asio = boost::asio;
    asio::any_io_executor executor = asio::get_associated_executor(resume);
    auto& steps = asio::use_service<StepsInFlight>(asio::query(executor, asio::execution::context));
    executor = asio::prefer(executor, asio::execution::outstanding_work_t::tracked);
    steps.count(1);
    const auto waiting = std::make_shared<std::optional<std::pair<asio::any_io_executor, Resume>>>(
        std::in_place, std::move(executor), std::move(resume));
    ticket->when_further([waiting, &steps] {
      asio::post((*waiting)->first, std::move((*waiting)->second));
      waiting->reset();
      steps.count(-1);
    });
  }
};

inline boost::asio::awaitable<void> take_step(Ticket& ticket) {
  return boost::asio::async_initiate<const boost::asio::use_awaitable_t<>&, void()>(TakeStep{&ticket},
                                                                                    boost::asio::use_awaitable);
}

inline HeaderViews views_of(const boost::beast::http::fields& fields) {
  HeaderViews views;
  views.reserve(static_cast<std::size_t>(std::distance(fields.begin(), fields.end())));
  for (const auto& field : fields) views.emplace_back(field.name_string(), field.value());
  return views;
}

inline Ticket open(const Guard& guard, const BeastRequest& request) {
  return guard.open({request.method_string(), request.target(), views_of(request), request.body()});
}

inline BeastResponse finish(Ticket& ticket, const BeastRequest& request, BeastResponse response) {
  std::optional<Response> answer = ticket.take_answer();
  if (!answer) {
    for (const auto& [name, value] : ticket.marks()) {
      response.erase(name);
      if (!value.empty()) response.insert(name, value);
    }
    return response;
  }
  response = {};
  response.result(static_cast<unsigned>(answer->status));
  response.version(request.version());
  for (const auto& [name, value] : answer->headers) response.insert(name, value);
  response.keep_alive(request.keep_alive());
  if (answer->status == 204 || answer->status == 304) return response;
  response.body() = std::move(answer->body);
  response.content_length(response.body().size());
  return response;
}

}  // namespace detail

/// As in `BeastResponse response = co_await semel::serve(guard, request, pay)`. The handler takes the request, and if
/// it likes the attempt, and returns an `awaitable<BeastResponse>`. The request must outlive the call.
template <class Handler>
boost::asio::awaitable<BeastResponse> serve(Guard guard, const BeastRequest& request, Handler handler) {
  Ticket ticket = detail::open(guard, request);
  while (!ticket.ready()) co_await detail::take_step(ticket);
  BeastResponse response;
  if (ticket.may_run()) {
    const std::string attempt = ticket.attempt();
    try {
      response = co_await detail::call(handler, attempt, request);
      ticket.close(static_cast<int>(response.result_int()), detail::views_of(response), response.body());
    } catch (...) {
      ticket.close(std::current_exception());
    }
    while (!ticket.ready()) co_await detail::take_step(ticket);
  }
  co_return detail::finish(ticket, request, std::move(response));
}

}  // namespace semel
