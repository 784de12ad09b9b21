#include "gateway/delivery.hpp"

namespace semel::gateway {
namespace {

constexpr size_t kMaxBacklog = 64 * kMiB;
/// Past the backlog's limit the call goes at the caller's pace, and a caller that stalls this long is dropped.
constexpr Duration kLongestStall = 3s;

}  // namespace

net::Task<> Delivery::pass_on_interim(const http::Response& response) {
  if (listening_) visit_.write_interim(response);
  return keep_sending();
}

net::Task<> Delivery::pass_on(const http::Response& response, std::string_view bytes) {
  queue(response, bytes);
  return keep_sending();
}

void Delivery::dismiss(Problem problem) {
  if (!listening_) return;
  exchange_.close_after_answer();
  visit_.refuse(std::move(problem));
  listening_ = false;
  sending_ = send_and_hang_up();
}

void Delivery::hold_last(const http::Response& response, std::string_view bytes) {
  if (!listening_) return;
  sending_ = {};
  queue(response, bytes);
  exchange_.end();
}

net::Task<> Delivery::release() {
  sending_ = {};
  co_await net::yield();
  co_await send();
}

void Delivery::queue(const http::Response& response, std::string_view bytes) {
  if (!listening_) return;
  if (untouched()) visit_.write_answer(response);
  exchange_.write_body(bytes);
}

net::Task<> Delivery::keep_sending() {
  http::Connection& caller = exchange_.connection();
  if (listening_ && sending_.done()) sending_ = send();
  while (listening_ && (caller.backlog() > kMaxBacklog || !memory_.resize(caller.backlog()))) {
    const bool reading = co_await caller.stream().writable(net::after(kLongestStall));
    if (!reading) give_up();
  }
}

net::Task<> Delivery::send() {
  const bool sent = co_await exchange_.flush();
  if (!sent) give_up();
}

net::Task<> Delivery::send_and_hang_up() {
  co_await send();
  exchange_.connection().stream().close_output();
}

void Delivery::give_up() {
  listening_ = false;
  exchange_.connection().abort();
  memory_.force(0);
}

}  // namespace semel::gateway
