// The two encodings of OTLP/HTTP, behind the same few calls.
#pragma once

#include <bit>

#include <boost/endian/conversion.hpp>
#include <boost/json/serialize.hpp>

#include "base/buffer.hpp"
#include "base/packing.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace semel::telemetry {

/// A field of a message, as the schema numbers it and as JSON names it.
struct Member {
  /// Below 16, so that its tag is one byte.
  uint8_t number;
  /// Empty for an element of a list.
  std::string_view name{};
};

class ProtobufWriter {
 public:
  explicit ProtobufWriter(Buffer& out) : out_(out) {}

  template <class Fill>
  void message(Member member, const Fill& fill) {
    put(member, Wire::sized, " ");  // Its size nearly always fits in that byte.
    const size_t begin = out_.size();
    fill();
    const size_t size = out_.size() - begin;
    if (size < 0x80) {
      out_.bytes()[begin - 1] = static_cast<char>(size);
    } else {
      insert_size(begin, size);
    }
  }

  template <class Fill>
  void list(std::string_view /*name*/, const Fill& fill) {
    fill();
  }

  void id(Member member, std::string_view bytes) {
    if (bytes.size() < 0x80) {
      put(member, Wire::sized, as_text(Bytes<1>{static_cast<char>(bytes.size())}), bytes);
    } else {
      message(member, [&] { out_.append(bytes); });
    }
  }

  /// One string that is not UTF-8 would make a collector refuse the whole batch.
  void text(Member member, std::string_view value) {
    if (is_ascii(value)) {
      id(member, value);
    } else {
      id(member, as_valid_utf8(value));
    }
  }

  void integer(Member member, int64_t value) {
    put(member, Wire::varint);
    Packer(out_).number(static_cast<uint64_t>(value));
  }

  void choice(Member member, uint8_t value) { integer(member, value); }
  void boolean(Member member, bool value) { integer(member, value ? 1 : 0); }

  void time(Member member, std::chrono::nanoseconds value) {
    put(member, Wire::fixed64, as_text(std::bit_cast<Bytes<8>>(boost::endian::native_to_little(value.count()))));
  }

 private:
  enum class Wire : uint8_t { varint, fixed64, sized };

  static bool is_ascii(std::string_view text) {
    unsigned char all = 0;
    for (const char c : text) all |= static_cast<unsigned char>(c);
    return all < 0x80;
  }

  template <class... Parts>
  void put(Member member, Wire wire, const Parts&... parts) {
    out_.append(as_text(Bytes<1>{static_cast<char>((member.number * 8) + static_cast<int>(wire))}), parts...);
  }

  void insert_size(size_t begin, size_t size) {
    std::string digits;
    Packer(digits).number(size);
    out_.append(std::string_view(digits).substr(1));
    char* const place = &out_.bytes()[begin - 1];
    std::memmove(place + digits.size(), place + 1, size);
    digits.copy(place, digits.size());
  }

  Buffer& out_;
};

/// Protobuf's mapping to JSON, except that ids are hex and choices are numbers. Every value is followed by a comma,
/// which the closing bracket takes back.
class JsonWriter {
 public:
  explicit JsonWriter(Buffer& out) : out_(out) {}

  template <class Fill>
  void message(Member member, const Fill& fill) {
    put(member.name, "{");
    fill();
    close("},");
  }

  template <class Fill>
  void list(std::string_view name, const Fill& fill) {
    put(name, "[");
    fill();
    close("],");
  }

  void text(Member member, std::string_view value) {
    if (std::ranges::all_of(value, [](char c) { return is_printable(c) && c != '"' && c != '\\'; })) {
      quote(member, value);
    } else {
      put(member.name, boost::json::serialize(boost::json::string_view(as_valid_utf8(value))), ",");
    }
  }

  void id(Member member, std::string_view bytes) { quote(member, to_hex(bytes)); }
  void integer(Member member, int64_t value) { quote(member, std::to_string(value)); }
  void choice(Member member, uint8_t value) { put(member.name, Digits(value).view(), ","); }
  void boolean(Member member, bool value) { put(member.name, std::string_view(value ? "true," : "false,")); }
  void time(Member member, std::chrono::nanoseconds value) { integer(member, value.count()); }

 private:
  template <class... Parts>
  void put(std::string_view name, const Parts&... parts) {
    if (!name.empty()) out_.append("\"", name, "\":");
    out_.append(parts...);
  }

  void quote(Member member, std::string_view plain) { put(member.name, "\"", plain, "\","); }

  void close(std::string_view bracket) {
    if (out_.view().ends_with(',')) out_.truncate(out_.size() - 1);
    out_.append(bracket);
  }

  Buffer& out_;
};

}  // namespace semel::telemetry
