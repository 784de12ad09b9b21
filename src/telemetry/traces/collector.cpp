#include "telemetry/traces/collector.hpp"

#include <fmt/core.h>
#define ZLIB_CONST
#include <zlib.h>

#include "telemetry/traces/otlp.hpp"

namespace semel::telemetry {
namespace {

Buffer gzipped(std::string_view bytes) {
  constexpr int kWithGzipHeader = MAX_WBITS + 16;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kWithGzipHeader, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  Buffer coded;
  const std::span<char> room = coded.room(deflateBound(&stream, bytes.size()));
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(room.data());
  stream.avail_out = static_cast<uInt>(room.size());
  deflate(&stream, Z_FINISH);
  coded.commit(stream.total_out);
  deflateEnd(&stream);
  return coded;
}

/// OTLP allows a retry after these, and after no other.
bool asks_for_retry(int status) { return status == 429 || status == 502 || status == 503 || status == 504; }

Duration pause_asked_by(const http::Fetched& fetched) {
  for (const auto& [name, value] : fetched.headers) {
    if (iequals(name, "Retry-After")) return http::read_retry_after(value, net::system_time());
  }
  return 0s;
}

}  // namespace

net::Task<std::optional<Courier::Failure>> Collector::carry(const Batch& batch) {
  body_.clear();
  write_export_request(body_, settings_.encoding, settings_.resource, batch.bytes);
  if (settings_.gzip) body_ = gzipped(body_.view());

  const bool json = settings_.encoding == Encoding::json;
  http::Ask ask{"POST", {{"Content-Type", json ? "application/json" : "application/x-protobuf"}}, body_.view()};
  if (settings_.gzip) ask.headers.push_back({"Content-Encoding", "gzip"});
  for (const auto& [name, value] : settings_.headers) ask.headers.push_back({name, value});
  const net::Deadline deadline = net::after(std::min(settings_.request_timeout, settings_.batch_timeout));
  const http::Fetched fetched = co_await http::fetch(client_, settings_.endpoint, ask, deadline);

  if (fetched.status == 0) co_return Failure{fetched.failure};
  if (fetched.status / 100 == 2) co_return std::nullopt;
  co_return Failure{fmt::format("it answered {}", fetched.status), asks_for_retry(fetched.status),
                    pause_asked_by(fetched)};
}

}  // namespace semel::telemetry
