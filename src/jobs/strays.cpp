#include "jobs/strays.hpp"

#include <fmt/core.h>

#include "net/backoff.hpp"

namespace semel::jobs {
namespace {

constexpr std::string_view kAsideSuffix = ".unreadable";
constexpr size_t kMaxBeingSetAside = 256;
constexpr Duration kBetweenLinesAboutStrays = 1min;

}  // namespace

bool Strays::Counter::add() {
  ++count;
  if (net::Clock::now() < quiet_until) return false;
  quiet_until = net::after(kBetweenLinesAboutStrays);
  return true;
}

net::Task<> Strays::await_room() {
  while (moving_ >= kMaxBeingSetAside) co_await moved_.wait();
}

net::Task<> Strays::move(Delivery delivery) {
  if (unreadable_.add()) {
    broker_.log().write(BrokerLog::Level::warning,
                        fmt::format("a message is unreadable, and is set aside under the queue's name plus {} ({} so "
                                    "far). Only Semel should publish to this queue",
                                    kAsideSuffix, unreadable_.count));
  }
  if (!aside_) aside_ = broker_.publisher(kAsideSuffix);
  ++moving_;
  for (net::Backoff pauses(20ms, 5s);;) {
    const bool kept = co_await aside_->publish(delivery.message);
    if (kept) break;
    co_await net::sleep(pauses.next());
  }
  consumer_.acknowledge(delivery.tag);
  --moving_;
  moved_.notify();
}

void Strays::note_unknown_operation() {
  if (!unknown_.add()) return;
  broker_.log().write(BrokerLog::Level::warning,
                      fmt::format("a message names an operation that is not in the store ({} so far). It has expired, "
                                  "or a Semel with another store or namespace uses this queue and needs its own",
                                  unknown_.count));
}

}  // namespace semel::jobs
