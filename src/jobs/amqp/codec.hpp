// AMQP 0-9-1 as bytes. rabbitmq-c encodes and decodes; its own sockets are not used, since they block.
#pragma once

#if __has_include(<rabbitmq-c/amqp.h>)
#include <rabbitmq-c/amqp.h>
#else
#include <amqp.h>
#endif

#include "base/buffer.hpp"
#include "jobs/broker.hpp"

namespace semel::jobs::amqp {

/// Each connection has just this one.
inline constexpr uint16_t kChannel = 1;
inline constexpr size_t kMaxFrameBytes = 128 * kKiB;

inline amqp_bytes_t bytes_of(std::string_view text) { return {text.size(), const_cast<char*>(text.data())}; }
inline std::string_view text_of(amqp_bytes_t bytes) { return {static_cast<const char*>(bytes.bytes), bytes.len}; }

amqp_table_entry_t text_entry(std::string_view name, std::string_view text);

/// It points into the input and the codec, until the next one is read.
struct Frame {
  /// 0 for no frame.
  uint8_t type = 0;
  /// 0 unless it is a method.
  amqp_method_number_t method = 0;
  /// A method's fields, or a header's properties if they can be read.
  void* decoded = nullptr;
  /// A header tells how many bytes the body frames after it have.
  uint64_t body_size = 0;
  std::string_view body{};

  template <class Fields>
  [[nodiscard]] const Fields& as() const {
    return *static_cast<const Fields*>(decoded);
  }
};

class Codec : Pinned {
 public:
  Codec();
  ~Codec();

  void limit_frames(size_t bytes) { frame_bytes_ = bytes; }

  void write_method(Buffer& output, amqp_method_number_t method, void* fields);
  /// As a persistent message.
  void write_content(Buffer& output, const Message& message);
  static void write_heartbeat(Buffer& output);

  /// Takes a frame from the input if a whole one is there. Nothing if the input is not AMQP.
  std::optional<Frame> read(Buffer& input);

 private:
  bool decode(Frame& frame, std::string_view payload);

  size_t frame_bytes_ = kMaxFrameBytes;
  std::string scratch_;
  amqp_pool_t pool_{};
};

/// Copies those of a header frame's headers that are text.
void copy_headers(const Frame& header, Message& message);

}  // namespace semel::jobs::amqp
