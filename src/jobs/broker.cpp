#include "jobs/broker.hpp"

namespace semel::jobs {
namespace {

constexpr size_t kMaxMessageBodyBytes = 256 * kKiB;
/// With their framing, they fit into the smallest frame that AMQP allows.
constexpr size_t kMaxMessageHeaderBytes = 3 * kKiB;
constexpr size_t kFramingOfAHeader = 8;

}  // namespace

void Message::add_header(std::string_view name, std::string_view value) {
  size_t bytes = name.size() + value.size() + kFramingOfAHeader;
  for (const auto& header : headers) bytes += header.first.size() + header.second.size() + kFramingOfAHeader;
  if (bytes <= kMaxMessageHeaderBytes) headers.emplace_back(name, value);
}

void Message::add_to_body(std::string_view bytes) { body += bytes.substr(0, kMaxMessageBodyBytes - body.size()); }

net::Task<bool> Publisher::publish(const Message& message) {
  if (!ready() || !send(message, last_number_ + 1)) co_return false;
  const uint64_t number = ++last_number_;
  const auto pending = std::make_shared<Pending>();
  pending_[number] = pending;
  co_await pending->settled.wait(net::after(kPublishTimeout));
  if (pending_.erase(number) != 0) note_timeout();
  co_return pending->confirmed;
}

void Publisher::settle(uint64_t first, uint64_t last, bool confirmed) {
  for (auto each = pending_.lower_bound(first); each != pending_.end() && each->first <= last;) {
    each->second->confirmed = confirmed;
    each->second->settled.notify();
    each = pending_.erase(each);
  }
}

net::Task<Delivery> Consumer::receive() {
  while (fetched_.empty()) co_await arrived_.wait();
  Delivery delivery = std::move(fetched_.front());
  fetched_.pop_front();
  co_return delivery;
}

void Consumer::deliver(Delivery delivery) {
  fetched_.push_back(std::move(delivery));
  arrived_.notify();
}

}  // namespace semel::jobs
