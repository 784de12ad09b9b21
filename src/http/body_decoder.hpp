#pragma once

#include "base/buffer.hpp"
#include "http/head_scanner.hpp"
#include "http/message.hpp"

namespace semel::http {

/// A run of body bytes, valid until the connection's next read.
struct Piece {
  std::string_view bytes{};
  bool last = false;
  Error error{};
};

/// Takes a body out of its framing. Chunk extensions and trailers are checked, bounded and dropped.
class BodyDecoder {
 public:
  BodyDecoder() = default;
  BodyDecoder(Framing framing, uint64_t length);

  /// Consumes all of the body that `input` holds, and returns it as one piece, which may be empty.
  Piece decode(Buffer& input);

  /// The piece that the end of the connection makes: the last one, or an error.
  Piece end_of_input();

  [[nodiscard]] bool done() const { return state_ == State::done; }

 private:
  enum class State : uint8_t { counted, until_close, chunk_size, chunk_data, chunk_end, trailers, done };

  Piece decode_chunks(Buffer& input);
  std::string_view take_counted(Buffer& input, State next);
  Error take_chunk_framing(Buffer& input);

  State state_ = State::done;
  uint64_t remaining_ = 0;
  HeadScanner trailers_;
};

}  // namespace semel::http
