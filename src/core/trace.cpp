#include "core/trace.hpp"

namespace semel::core {
namespace {

/// Takes a field off the front: lower-case hex digits, and the dash or the end that follows them.
template <size_t kSize>
bool take_hex(std::string_view& rest, Bytes<kSize>& bytes) {
  const std::string_view digits = cut(rest, '-');
  if (digits.size() != 2 * kSize) return false;
  if (!std::ranges::all_of(digits, [](char c) { return is_hex(c) && c == lower(c); })) return false;
  for (size_t at = 0; at < kSize; ++at) {
    bytes[at] = static_cast<char>((hex_value(digits[2 * at]) * 16) + hex_value(digits[(2 * at) + 1]));
  }
  return true;
}

constexpr size_t kTraceParentSize = 55;

std::optional<Trace> parse_traceparent(std::string_view text) {
  Bytes<1> version{};
  Bytes<1> flags{};
  Trace trace;
  std::string_view rest = text;
  if (!take_hex(rest, version) || !take_hex(rest, trace.id) || !take_hex(rest, trace.span) || !take_hex(rest, flags)) {
    return std::nullopt;
  }
  // Only a later version may have more fields.
  if (version[0] == '\xff' || (version[0] == 0 && text.size() != kTraceParentSize)) return std::nullopt;
  if (trace.id == Trace().id || trace.span == Trace().span) return std::nullopt;
  trace.flags = static_cast<uint8_t>(flags[0]) & (Trace::kSampled | Trace::kRandom);
  return trace;
}

}  // namespace

std::optional<Trace> find_traceparent(Headers headers) {
  const Header* found = nullptr;
  for (const Header& header : headers) {
    if (header.is(kTraceParentHeader) && std::exchange(found, &header) != nullptr) return std::nullopt;
  }
  return found != nullptr ? parse_traceparent(found->value) : std::nullopt;
}

std::string format_traceparent(const Trace& trace) {
  const auto flags = static_cast<char>(trace.flags);
  std::string text;
  text.reserve(kTraceParentSize);
  text.append("00-").append(to_hex(as_text(trace.id))).append("-").append(to_hex(as_text(trace.span)));
  text.append("-").append(to_hex({&flags, 1}));
  return text;
}

}  // namespace semel::core
