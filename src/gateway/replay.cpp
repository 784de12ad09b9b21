#include "gateway/replay.hpp"

#include <array>

#include "core/coding.hpp"
#include "net/offload.hpp"

namespace semel::gateway {
namespace {

constexpr size_t kUsualHeaderCount = 16;
/// Past this, the body is sent as it was stored.
constexpr size_t kMaxDecodedBytes = 128 * kMiB;
constexpr auto kAboutTheCodedBytes =
    std::to_array<std::string_view>({"Content-Encoding", "Content-Digest", "Repr-Digest", "Digest", "Content-MD5"});

}  // namespace

net::Task<> replay(Visit& visit, const core::Record& record) {
  const core::Response response = record.response.value_or(core::Response());
  std::vector<Header> headers;
  headers.reserve(kUsualHeaderCount);
  core::unpack_headers(response.headers, headers);

  http::Reservation memory(visit.memory());
  if (!memory.resize(response.body.size())) co_return visit.refuse(problems::out_of_memory_budget());
  std::optional<std::string> decoded;
  if (!core::accepts_codings(visit.request().headers, headers)) {
    bool fits = true;
    net::Task<> decoding = net::compute([&] {
      decoded = core::undo_codings(headers, response.body, kMaxDecodedBytes);
      fits = !decoded || memory.resize(response.body.size() + decoded->size());
      if (!fits) decoded.reset();
    });
    co_await decoding;
    if (!fits) co_return visit.refuse(problems::out_of_memory_budget());
  }
  if (decoded) std::erase_if(headers, [](const Header& header) { return icontains(kAboutTheCodedBytes, header.name); });

  const std::string_view body = decoded ? std::string_view(*decoded) : response.body;
  visit.set_cache_status(CacheStatus::hit);
  const std::string_view reason = response.reason.empty() ? http::reason_phrase(record.status) : response.reason;
  visit.write_answer(record.status, reason, std::move(headers), body.size(), true);
  co_await net::yield();
  co_await visit.exchange().send_body(body, true);
}

}  // namespace semel::gateway
