#include "http/body_decoder.hpp"

#include <charconv>

namespace semel::http {
namespace {

constexpr size_t kMaxChunkLineBytes = 4 * kKiB;
constexpr Error kBadChunk{Fault::malformed, "the chunked framing of the body is not valid"};

/// `line` is without its LF.
std::optional<uint64_t> parse_chunk_size(std::string_view line) {
  if (!line.ends_with('\r')) return std::nullopt;
  line.remove_suffix(1);
  uint64_t size = 0;
  const auto [end, error] = std::from_chars(line.begin(), line.end(), size, 16);
  const std::string_view extensions = trim({end, line.end()});
  const auto is_control = [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7f; };
  if (error != std::errc() || (!extensions.empty() && extensions[0] != ';') ||
      std::ranges::any_of(extensions, is_control)) {
    return std::nullopt;
  }
  return size;
}

}  // namespace

BodyDecoder::BodyDecoder(Framing framing, uint64_t length) : remaining_(length) {
  if (framing == Framing::length && length > 0) state_ = State::counted;
  if (framing == Framing::chunked) state_ = State::chunk_size;
  if (framing == Framing::until_close) state_ = State::until_close;
}

Piece BodyDecoder::decode(Buffer& input) {
  switch (state_) {
    case State::done: return {.last = true};
    case State::counted: {
      const std::string_view bytes = take_counted(input, State::done);
      return {bytes, done()};
    }
    case State::until_close: {
      const std::string_view bytes = input.view();
      input.clear();
      return {bytes};
    }
    default: return decode_chunks(input);
  }
}

Piece BodyDecoder::end_of_input() {
  if (state_ != State::until_close)
    return {.error = {Fault::closed, "the connection closed in the middle of the body"}};
  state_ = State::done;
  return {.last = true};
}

/// Joins the chunks in place, over the framing that was between them.
Piece BodyDecoder::decode_chunks(Buffer& input) {
  char* const joined = input.bytes().data();
  size_t joined_size = 0;
  while (!done() && !input.empty()) {
    const size_t unread = input.size();
    if (state_ == State::chunk_data) {
      const std::string_view data = take_counted(input, State::chunk_end);
      std::memmove(joined + joined_size, data.data(), data.size());
      joined_size += data.size();
    } else if (const Error error = take_chunk_framing(input)) {
      return {.error = error};
    }
    if (input.size() == unread) break;
  }
  return {{joined, joined_size}, done()};
}

std::string_view BodyDecoder::take_counted(Buffer& input, State next) {
  const std::string_view bytes = input.view().substr(0, remaining_);
  input.consume(bytes.size());
  remaining_ -= bytes.size();
  if (remaining_ == 0) state_ = next;
  return bytes;
}

Error BodyDecoder::take_chunk_framing(Buffer& input) {
  if (state_ == State::trailers) {
    const HeadScanner::Result found = trailers_.scan(input.view());
    input.consume(found.size);
    if (found.size > 0) state_ = State::done;
    return found.error;
  }

  const size_t end = input.view().substr(0, kMaxChunkLineBytes).find('\n');
  if (end == std::string_view::npos) {
    return input.size() < (state_ == State::chunk_end ? 2 : kMaxChunkLineBytes) ? Error() : kBadChunk;
  }
  const std::string_view line = input.view().substr(0, end);
  if (state_ == State::chunk_end) {
    if (line != "\r") return kBadChunk;
    state_ = State::chunk_size;
  } else {
    const std::optional<uint64_t> size = parse_chunk_size(line);
    if (!size) return kBadChunk;
    remaining_ = *size;
    state_ = *size == 0 ? State::trailers : State::chunk_data;
  }
  input.consume(end + 1);
  return {};
}

}  // namespace semel::http
