#include "core/coding.hpp"

#include <memory>
#include <ranges>
#include <vector>

#define ZLIB_CONST
#include <brotli/decode.h>
#include <zlib.h>
#include <zstd.h>

#include "base/units.hpp"

namespace semel::core {
namespace {

constexpr size_t kMaxCodings = 3;
constexpr size_t kStepBytes = 64 * kKiB;
constexpr int kMaxZstdWindowLog = 23;  // 8 MiB, as RFC 9659 requires of HTTP.

struct Step {
  size_t written;
  bool ended;
  bool failed;
};

/// Calls `step` with more room until the stream ends.
template <class Decode>
std::optional<std::string> collect(size_t limit, const Decode& step) {
  std::string output;
  while (true) {
    const size_t size = output.size();
    output.resize(size + kStepBytes);
    const Step done = step(reinterpret_cast<uint8_t*>(output.data() + size));
    output.resize(size + done.written);
    if (done.failed || output.size() > limit) return std::nullopt;
    if (done.ended) return output;
  }
}

std::optional<std::string> undo_zlib(std::string_view input, int window_bits, size_t limit) {
  z_stream stream{};
  if (inflateInit2(&stream, window_bits) != Z_OK) return std::nullopt;
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> owner(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<const Bytef*>(input.data());
  stream.avail_in = static_cast<uInt>(input.size());
  return collect(limit, [&](uint8_t* room) {
    stream.next_out = room;
    stream.avail_out = kStepBytes;
    int result = inflate(&stream, Z_NO_FLUSH);
    while (result == Z_STREAM_END && stream.avail_in > 0) {  // Another member follows.
      result = inflateReset(&stream);
      if (stream.avail_out > 0) result = inflate(&stream, Z_NO_FLUSH);
    }
    return Step{kStepBytes - stream.avail_out, result == Z_STREAM_END, result != Z_OK && result != Z_STREAM_END};
  });
}

std::optional<std::string> undo_brotli(std::string_view input, size_t limit) {
  const std::unique_ptr<BrotliDecoderState, decltype(&BrotliDecoderDestroyInstance)> state(
      BrotliDecoderCreateInstance(nullptr, nullptr, nullptr), BrotliDecoderDestroyInstance);
  const auto* next = reinterpret_cast<const uint8_t*>(input.data());
  size_t unread = input.size();
  return collect(limit, [&](uint8_t* room) {
    size_t left = kStepBytes;
    const auto result = BrotliDecoderDecompressStream(state.get(), &unread, &next, &left, &room, nullptr);
    const bool ended = result == BROTLI_DECODER_RESULT_SUCCESS && unread == 0;
    return Step{kStepBytes - left, ended, !ended && result != BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT};
  });
}

std::optional<std::string> undo_zstd(std::string_view input, size_t limit) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  ZSTD_DCtx_setParameter(context.get(), ZSTD_d_windowLogMax, kMaxZstdWindowLog);
  ZSTD_inBuffer in{input.data(), input.size(), 0};
  return collect(limit, [&](uint8_t* room) {
    ZSTD_outBuffer out{room, kStepBytes, 0};
    size_t result = 0;
    do {
      result = ZSTD_decompressStream(context.get(), &out, &in);
    } while (ZSTD_isError(result) == 0 && in.pos < in.size && out.pos < out.size);
    const bool ended = result == 0 && in.pos == in.size;
    return Step{out.pos, ended, ZSTD_isError(result) != 0 || (!ended && out.pos < out.size)};
  });
}

std::string_view plain_name(std::string_view coding) { return iequals(coding, "x-gzip") ? "gzip" : coding; }

std::optional<std::string> undo(std::string_view coding, std::string_view input, size_t limit) {
  if (iequals(coding, "gzip")) return undo_zlib(input, MAX_WBITS + 16, limit);
  if (iequals(coding, "br")) return undo_brotli(input, limit);
  if (iequals(coding, "zstd")) return undo_zstd(input, limit);
  if (!iequals(coding, "deflate")) return std::nullopt;
  // Some servers send it without the zlib wrapper (RFC 9110, 8.4.1.2).
  std::optional<std::string> wrapped = undo_zlib(input, MAX_WBITS, limit);
  return wrapped ? wrapped : undo_zlib(input, -MAX_WBITS, limit);
}

std::vector<std::string_view> codings(Headers headers) {
  std::vector<std::string_view> names;
  for_each_item(headers, "Content-Encoding", [&](std::string_view name) {
    if (!iequals(name, "identity")) names.push_back(plain_name(name));
  });
  return names;
}

bool accepts(Headers request, std::string_view coding) {
  std::optional<bool> named;
  bool any = false;
  for_each_item(request, "Accept-Encoding", [&](std::string_view parameters) {
    const std::string_view name = plain_name(trim(cut(parameters, ';')));
    const bool wanted = parameters.empty() || parameters.find_first_of("123456789") != std::string_view::npos;
    if (iequals(name, coding)) named = wanted;
    if (name == "*") any = wanted;
  });
  return named.value_or(any);
}

}  // namespace

bool is_coded(Headers headers) { return !codings(headers).empty(); }

std::optional<std::string> undo_codings(Headers headers, std::string_view body, size_t limit) {
  const std::vector<std::string_view> names = codings(headers);
  if (names.size() > kMaxCodings) return std::nullopt;
  std::optional<std::string> decoded;
  for (const std::string_view name : names | std::views::reverse) {
    decoded = undo(name, decoded ? std::string_view(*decoded) : body, limit);
    if (!decoded) break;
  }
  return decoded;
}

bool accepts_codings(Headers request, Headers response) {
  return std::ranges::all_of(codings(response), [&](std::string_view name) { return accepts(request, name); });
}

}  // namespace semel::core
