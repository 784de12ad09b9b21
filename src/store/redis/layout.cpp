#include "store/redis/layout.hpp"

#include <boost/crc.hpp>
#include <boost/endian/conversion.hpp>
#include <fmt/core.h>
#include <openssl/sha.h>

#include "base/text.hpp"

namespace semel::store::redis {
namespace {

// A row is the format's number, 13 digits of the time of its write, 8 bytes of revision, and then what only
// `pack_row` and `unpack_row` know.
constexpr char kFormat = '1';
constexpr size_t kTimeDigits = 13;

// A call has its row's key and its set's, and four arguments: the expected revision ('' for none, '?' to only read),
// the next row ('' for none), its lifetime, and, if it is unfinished, the last moment at which it may be written.
constexpr std::string_view kScriptBody = R"lua(
local call, time = redis.call, redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local stamp = string.format('1%013.0f', now)
local replies, expiries = {now}, {}

local function write(key, row, lifetime, ...)
  expiries[lifetime] = expiries[lifetime] or string.format('%.0f', now + lifetime - 1)
  return call('SET', key, stamp .. row, 'PXAT', expiries[lifetime], ...)
end

local function create(key, set, row, lifetime, deadline)
  if not may_create then return call('GET', key) or FULL end
  local held = write(key, row, lifetime, 'NX', 'GET')
  if not held and set and deadline ~= '' then call('SADD', set, key) end
  return held or APPLIED
end

local function swap(key, set, expected, row, lifetime, deadline)
  if deadline ~= '' and now >= tonumber(deadline) then return LATE end
  if expected == '' and row ~= '' then return create(key, set, row, lifetime, deadline) end
  local held = call('GET', key)
  if (held and string.sub(held, 15, 22) or '') == expected then
    if not may_change then return FULL end
    if row == '' then call('DEL', key) else write(key, row, lifetime) end
    if set then call(deadline == '' and 'SREM' or 'SADD', set, key) end
    return APPLIED
  end
  -- The writer may be finding its own earlier write. WAIT covers that only if this connection writes too.
  if may_change and set and #expected == 8 then call('SADD', set, '') call('SREM', set, '') end
  return held or NO_ROW
end

for i = 1, #ARGV / 4 do
  replies[i + 1] = swap(KEYS[2 * i - 1], KEYS[2 * i], unpack(ARGV, 4 * i - 3, 4 * i))
end
return replies
)lua";

enum class Code : uint8_t { no_row = 1, applied, full, late };

struct Script {
  /// With a #! line Redis refuses a script before it begins, and never in the middle.
  Script(Access access, std::string_view flags)
      : text(fmt::format("#!lua{}\nlocal may_create, may_change, NO_ROW, APPLIED, FULL, LATE = {}, {}, 1, 2, 3, 4{}",
                         flags, access == Access::create, access != Access::read, kScriptBody)) {
    Bytes<SHA_DIGEST_LENGTH> digest{};
    SHA1(reinterpret_cast<const unsigned char*>(text.data()), text.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
    sha = to_hex(as_text(digest));
  }

  std::string text;
  std::string sha;
};

std::string tag_of(size_t bucket) { return fmt::format("{:02x}", bucket); }

Bytes<8> bytes_of(Revision revision) { return std::bit_cast<Bytes<8>>(boost::endian::native_to_big(revision)); }

void pack_row(Connection& connection, const Write& write) {
  std::string head;
  Packer out(head);
  out.bytes(bytes_of(write.revision));
  out.number(static_cast<uint64_t>(write.lifetime.count()));
  out.number(write.unfinished ? 1 : 0);
  connection.add(head, write.value);
}

/// One that is damaged, or in a newer format, has no value, and so is nobody's record.
SharedRow unpack_row(std::string_view bytes) {
  Unpacker in(bytes);
  const bool known = in.bytes<1>()[0] == kFormat;
  auto row = std::make_shared<Row>();
  row->written_at = Time(Duration(parse_number<int64_t>(as_text(in.bytes<kTimeDigits>())).value_or(0)));
  row->revision = boost::endian::big_to_native(std::bit_cast<Revision>(in.bytes<8>()));
  row->expires_at = row->written_at + Duration(std::min<uint64_t>(in.number(), 4 * kForever.count()));
  row->unfinished = in.number() != 0;
  row->value = in.rest();
  return known && in.ok() ? row : std::make_shared<Row>();
}

void add_arguments(Connection& connection, const Call& call, const ServerClock& clock) {
  if (call.expected) {
    connection.add(as_text(bytes_of(*call.expected)));
  } else {
    connection.add(std::string_view(call.is_swap ? "" : "?"));
  }
  if (!call.next) {
    for (int count = 0; count < 3; ++count) connection.add("");
    return;
  }
  pack_row(connection, *call.next);
  connection.add(Digits(static_cast<uint64_t>(call.next->lifetime.count())).view());
  const Digits deadline(static_cast<uint64_t>(clock.at(call.deadline).time_since_epoch().count()));
  connection.add(call.next->unfinished ? deadline.view() : "");
}

}  // namespace

unsigned slot_of(size_t bucket) {
  constexpr unsigned kSlots = 16384;
  const std::string tag = tag_of(bucket);
  return boost::crc<16, 0x1021, 0, 0, false, false>(tag.data(), tag.size()) % kSlots;
}

KeyNames::KeyNames(std::string_view space) {
  // Braces would choose the slot, and other marks are wildcards to SCAN.
  for (const char c : space) {
    const bool plain = is_letter(c) || is_digit(c) || std::string_view("-_.:/").find(c) != std::string_view::npos;
    space_ += plain ? std::string(1, c) : "%" + to_hex({&c, 1});
  }
  for (size_t bucket = 0; bucket < kBuckets; ++bucket) {
    unfinished_.push_back(fmt::format("{}:{{{}}}-unfinished", space_, tag_of(bucket)));
  }
}

std::string KeyNames::with_prefix(std::string_view id_prefix) const {
  const std::string hex = to_hex(id_prefix);
  std::string name;
  name.reserve(space_.size() + hex.size() + 4);
  return std::move(name.append(space_).append(":{").append(hex, 0, 2).append("}:").append(hex, 2));
}

std::string KeyNames::pattern(std::string_view id_prefix) const {
  return id_prefix.empty() ? space_ + ":{??}:*" : with_prefix(id_prefix) + "*";
}

std::optional<RowId> KeyNames::id_of(std::string_view row_name) const {
  std::string hex(row_name.substr(std::min(space_.size(), row_name.size())));
  std::erase_if(hex, std::not_fn(is_hex));
  const RowId id = Unpacker(from_hex(hex).value_or("")).bytes<sizeof(RowId)>();
  return row(id) == row_name ? std::optional(id) : std::nullopt;
}

net::Task<Answer> run_script(Connection& connection, const KeyNames& names, const ServerClock& clock,
                             std::span<const SharedCall> calls, ScriptRun run) {
  static const std::array scripts{Script(Access::create, ""), Script(Access::change, " flags=allow-oom"),
                                  Script(Access::read, " flags=no-writes")};
  const Script& script = scripts[static_cast<size_t>(run.access)];
  const size_t keys = calls.size() * (run.with_sets ? 2 : 1);
  connection.begin(3 + keys + (4 * calls.size()));
  connection.add(std::string_view(run.server_knows_it ? "EVALSHA" : "EVAL"));
  connection.add(run.server_knows_it ? script.sha : script.text);
  connection.add(Digits(keys).view());
  for (const SharedCall& call : calls) {
    connection.add(names.row(call->id));
    if (run.with_sets) connection.add(names.unfinished(bucket_of(call->id)));
  }
  for (const SharedCall& call : calls) add_arguments(connection, *call, clock);
  return connection.finish();
}

std::optional<Reply> reply_in(const Answer& script_answer, size_t call_index) {
  using enum Reply::Status;
  const Answer part = script_answer[call_index + 1];
  const Time now = time_of(script_answer);
  if (part.text().empty()) {
    const auto is = [&](Code code) { return part.number() == static_cast<int64_t>(code); };
    if (is(Code::no_row)) return Reply{found, nullptr, now};
    if (is(Code::applied)) return Reply{applied, nullptr, now};
    if (is(Code::full)) return Reply{full, nullptr, now};
    if (is(Code::late)) return std::nullopt;
  }
  return Reply{found, unpack_row(part.text()), now};
}

}  // namespace semel::store::redis
