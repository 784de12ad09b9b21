#include "core/record.hpp"

#include "base/buffer.hpp"
#include "core/stored_limits.hpp"

namespace semel::core {
namespace {

/// Also stands for how ids, credentials and fingerprints are computed.
constexpr uint64_t kFormat = 1;

}  // namespace

std::string format_attempt(const Attempt& attempt) {
  std::string text = to_hex(as_text(attempt));
  for (const size_t at : {8U, 13U, 18U, 23U}) text.insert(at, 1, '-');
  return text;
}

Bytes<16> as_uuid(Bytes<16> bytes) {
  bytes[6] = static_cast<char>((bytes[6] & 0x0f) | 0x40);
  bytes[8] = static_cast<char>((bytes[8] & 0x3f) | 0x80);
  return bytes;
}

void pack_header(std::string& packed, const Header& header) {
  Packer out(packed);
  out.text(header.name);
  out.text(header.value);
}

void unpack_headers(std::string_view packed, std::vector<Header>& headers) {
  for (Unpacker in(packed); !in.rest().empty();) headers.push_back({in.text(), in.text()});
}

Operation operation_of(const OperationId& id, const Record& record) {
  return {id,
          record.credentials,
          record.fingerprint,
          std::string(record.key_as_sent),
          std::string(record.method),
          std::string(record.path),
          record.trace};
}

std::string encode(const Record& record) {
  Buffer bytes;
  Packer out(bytes);
  out.number(kFormat);
  out.number(static_cast<uint64_t>(record.state));
  out.bytes(record.attempt);
  out.bytes(record.credentials);
  out.bytes(record.fingerprint);
  out.time(record.started_at);
  out.number(static_cast<uint64_t>(record.lease.count()));
  out.text(record.key_as_sent);
  out.text(record.method);
  out.text(record.path);
  out.number(static_cast<uint64_t>(record.status));
  out.text(record.cause);
  out.text(record.notes);
  out.number(record.observed ? 1 : 0);
  out.text(record.job);
  out.number(record.trace ? 1U + record.trace->flags : 0);
  if (record.trace) {
    out.bytes(record.trace->id);
    out.bytes(record.trace->span);
  }
  out.number(record.response ? 1 : 0);
  std::string_view body;
  if (record.response) {
    out.text(record.response->reason);
    out.text(record.response->headers);
    body = record.response->body;
    out.number(body.size());
  }
  std::string encoded;
  encoded.reserve(bytes.size() + body.size());
  return std::move(encoded.append(bytes.view()).append(body));
}

std::optional<Record> decode(std::string_view bytes) {
  Unpacker in(bytes);
  if (in.number() != kFormat) return std::nullopt;
  const uint64_t state = in.number();
  if (state > static_cast<uint64_t>(Record::State::released)) return std::nullopt;
  Record record{
      .state = static_cast<Record::State>(state),
      .attempt = in.bytes<sizeof(Attempt)>(),
      .credentials = in.bytes<sizeof(ShortDigest)>(),
      .fingerprint = in.bytes<sizeof(Digest)>(),
      .started_at = in.time(),
      .lease = in.duration(),
      .key_as_sent = in.text(),
      .method = in.text(),
      .path = in.text(),
      .status = static_cast<int>(in.number()),
      .cause = in.text(),
      .notes = in.text(),
      .observed = in.number() != 0,
      .job = in.text(),
  };
  if (const uint64_t traced = in.number(); traced != 0) {
    record.trace = {in.bytes<sizeof Trace::id>(), in.bytes<sizeof Trace::span>(), static_cast<uint8_t>(traced - 1)};
  }
  if (in.number() != 0) record.response = {in.text(), in.text(), in.text()};
  const bool sound = is_status_or_none(record.status) && std::chrono::abs(record.lease) <= kLongestStoredLease;
  return in.ok() && in.rest().empty() && sound ? std::optional(record) : std::nullopt;
}

}  // namespace semel::core
