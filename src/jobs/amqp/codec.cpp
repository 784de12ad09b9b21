#include "jobs/amqp/codec.hpp"

namespace semel::jobs::amqp {
namespace {

/// Type, channel and size.
constexpr size_t kFrameHeadBytes = 7;
constexpr size_t kFrameOverhead = kFrameHeadBytes + 1;
/// Class, weight and body size.
constexpr size_t kContentHeadBytes = 12;
constexpr size_t kMethodIdBytes = 4;
constexpr size_t kScratchBytes = AMQP_FRAME_MIN_SIZE;

std::string big_endian(uint64_t number, size_t bytes) {
  std::string text(bytes, '\0');
  for (; bytes > 0; number >>= 8U) text[--bytes] = static_cast<char>(number);
  return text;
}

uint64_t number_in(std::string_view bytes) {
  uint64_t number = 0;
  for (const char byte : bytes) number = (number << 8U) | static_cast<unsigned char>(byte);
  return number;
}

void write_frame(Buffer& output, uint8_t type, uint16_t channel, std::string_view head, std::string_view rest) {
  output.append(big_endian(type, 1), big_endian(channel, 2), big_endian(head.size() + rest.size(), 4), head, rest,
                big_endian(AMQP_FRAME_END, 1));
}

}  // namespace

amqp_table_entry_t text_entry(std::string_view name, std::string_view text) {
  return {bytes_of(name), {AMQP_FIELD_KIND_UTF8, {.bytes = bytes_of(text)}}};
}

Codec::Codec() : scratch_(kScratchBytes, '\0') { init_amqp_pool(&pool_, kScratchBytes); }

Codec::~Codec() { empty_amqp_pool(&pool_); }

// The bounds on logins, names and headers make everything fit into the scratch space.
void Codec::write_method(Buffer& output, amqp_method_number_t method, void* fields) {
  const int size = amqp_encode_method(method, fields, bytes_of(scratch_));
  if (size < 0) std::terminate();
  const bool of_connection = method < AMQP_CHANNEL_OPEN_METHOD;
  write_frame(output, AMQP_FRAME_METHOD, of_connection ? 0 : kChannel, big_endian(method, kMethodIdBytes),
              {scratch_.data(), static_cast<size_t>(size)});
}

void Codec::write_content(Buffer& output, const Message& message) {
  std::vector<amqp_table_entry_t> headers;
  headers.reserve(message.headers.size());
  for (const auto& [name, value] : message.headers) headers.push_back(text_entry(name, value));
  amqp_basic_properties_t properties{};
  properties._flags = AMQP_BASIC_DELIVERY_MODE_FLAG | AMQP_BASIC_HEADERS_FLAG;
  properties.delivery_mode = AMQP_DELIVERY_PERSISTENT;
  properties.headers = {static_cast<int>(headers.size()), headers.data()};
  const int size = amqp_encode_properties(AMQP_BASIC_CLASS, &properties, bytes_of(scratch_));
  if (size < 0) std::terminate();

  const std::string head = big_endian(AMQP_BASIC_CLASS, 2) + big_endian(0, 2) + big_endian(message.body.size(), 8);
  write_frame(output, AMQP_FRAME_HEADER, kChannel, head, {scratch_.data(), static_cast<size_t>(size)});
  const size_t piece = frame_bytes_ - kFrameOverhead;
  for (size_t at = 0; at < message.body.size(); at += piece) {
    write_frame(output, AMQP_FRAME_BODY, kChannel, "", std::string_view(message.body).substr(at, piece));
  }
}

void Codec::write_heartbeat(Buffer& output) { write_frame(output, AMQP_FRAME_HEARTBEAT, 0, "", ""); }

std::optional<Frame> Codec::read(Buffer& input) {
  const std::string_view bytes = input.view();
  if (bytes.size() < kFrameHeadBytes) return Frame();
  const size_t size = number_in(bytes.substr(3, 4));
  // RabbitMQ passes on a message's headers in one frame, even if that takes it past the agreed size.
  if (size > 2 * kMaxFrameBytes) return std::nullopt;
  if (bytes.size() < size + kFrameOverhead) return Frame();
  input.consume(size + kFrameOverhead);
  Frame frame{.type = static_cast<uint8_t>(bytes[0])};
  const bool ends_well = number_in(bytes.substr(kFrameHeadBytes + size, 1)) == AMQP_FRAME_END;
  if (!ends_well || !decode(frame, bytes.substr(kFrameHeadBytes, size))) return std::nullopt;
  return frame;
}

bool Codec::decode(Frame& frame, std::string_view payload) {
  recycle_amqp_pool(&pool_);
  switch (frame.type) {
    case AMQP_FRAME_METHOD:
      if (payload.size() < kMethodIdBytes) return false;
      frame.method = static_cast<amqp_method_number_t>(number_in(payload.substr(0, kMethodIdBytes)));
      return amqp_decode_method(frame.method, &pool_, bytes_of(payload.substr(kMethodIdBytes)), &frame.decoded) == 0;
    case AMQP_FRAME_HEADER:
      if (payload.size() < kContentHeadBytes) return false;
      frame.body_size = number_in(payload.substr(4, 8));
      // They are the publisher's, so they must not break the connection. Tables nest, and the decoder recurses.
      if (payload.size() > kScratchBytes * 4 ||
          amqp_decode_properties(AMQP_BASIC_CLASS, &pool_, bytes_of(payload.substr(kContentHeadBytes)),
                                 &frame.decoded) != 0) {
        frame.decoded = nullptr;
      }
      return true;
    case AMQP_FRAME_BODY: frame.body = payload; return true;
    default: return frame.type == AMQP_FRAME_HEARTBEAT;
  }
}

void copy_headers(const Frame& header, Message& message) {
  if (header.decoded == nullptr) return;
  const auto& properties = header.as<amqp_basic_properties_t>();
  if ((properties._flags & AMQP_BASIC_HEADERS_FLAG) == 0) return;
  for (const auto& [name, field] :
       std::span(properties.headers.entries, static_cast<size_t>(properties.headers.num_entries))) {
    if (field.kind == AMQP_FIELD_KIND_UTF8) message.add_header(text_of(name), text_of(field.value.bytes));
  }
}

}  // namespace semel::jobs::amqp
