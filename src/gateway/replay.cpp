#include "gateway/replay.hpp"

#include "answer/replay.hpp"
#include "net/offload.hpp"

namespace semel::gateway {

net::Task<> replay(Visit& visit, const core::Record& record) {
  std::optional<answer::Replay> stored(record);
  http::Reservation memory(visit.memory());
  if (!memory.resize(stored->bytes())) co_return visit.refuse(problems::out_of_memory_budget());
  if (stored->needs_decoding(visit.request().headers)) {
    net::Task<> decoding = net::compute([&] {
      stored->decode();
      if (!memory.resize(stored->bytes())) stored.reset();
    });
    co_await decoding;
    if (!stored) co_return visit.refuse(problems::out_of_memory_budget());
  }

  const std::string_view body = stored->body();
  visit.set_cache_status(CacheStatus::hit);
  visit.write_answer(stored->status, stored->reason, std::move(stored->headers), body.size(), true);
  if (!memory.is_free()) {
    co_await visit.exchange().send_body(body, true);
  } else {
    // The server sends it with the turn's other answers. By then the next request has reused this one's memory.
    visit.exchange().write_body(body);
    visit.exchange().end();
  }
}

}  // namespace semel::gateway
