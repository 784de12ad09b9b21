#include "gateway/buffered_body.hpp"

#include "answer/identity.hpp"

namespace semel::gateway {
namespace {

/// A body that trickles in holds memory, so each KiB buys it only this much more time.
constexpr Duration kTimeForEachKiB = 1s;

}  // namespace

net::Task<std::optional<Problem>> BufferedBody::read() {
  http::Exchange& exchange = visit_.exchange();
  const size_t limit = visit_.policy().max_request;
  const uint64_t declared = visit_.request().content_length.value_or(0);
  too_large_ = too_large_ || declared > limit;

  std::optional<net::Deadline> began;
  for (bool first = true; !too_large_ && !exchange.connection().body_done(); first = false) {
    http::Piece piece;
    if (first) {
      piece = exchange.take_body();
    } else {
      const net::Deadline now = net::Clock::now();
      if (!began) began = now;
      const net::Deadline earned = *began + kTimeForEachKiB * static_cast<int64_t>(bytes_.size() / kKiB);
      piece = co_await exchange.read_body(std::min(now, earned) + exchange.patience());
    }
    unreadable_ = static_cast<bool>(piece.error);
    if (unreadable_) co_return problems::unreadable(piece.error);
    const bool fits = memory_.resize(bytes_.size() + piece.bytes.size());
    // Growing once saves copies, but a mere claim of a length must not take memory.
    if (fits && bytes_.size() + piece.bytes.size() >= declared / 8) bytes_.reserve(declared);
    bytes_ += piece.bytes;
    if (!fits) co_return problems::out_of_memory_budget();
    too_large_ = bytes_.size() > limit;
  }
  if (too_large_) co_return problems::request_too_large(visit_.policy());
  co_return std::nullopt;
}

bool BufferedBody::is_heavy() const { return answer::is_heavy(visit_.request().headers, bytes_); }

}  // namespace semel::gateway
