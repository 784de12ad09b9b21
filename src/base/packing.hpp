// The byte layout of everything that is stored: numbers as LEB128, text with its length in front.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/units.hpp"

namespace semel {

template <size_t kSize>
using Bytes = std::array<char, kSize>;

template <size_t kSize>
constexpr std::string_view as_text(const Bytes<kSize>& bytes) {
  return {bytes.data(), kSize};
}

/// Writes to anything that has `append(std::string_view)`.
template <class Output>
class Packer {
 public:
  explicit Packer(Output& output) : output_(output) {}

  void number(uint64_t value) {
    Bytes<10> bytes{static_cast<char>(value)};
    // Most numbers are one byte, and a constant size needs no call to copy it.
    if (value < 0x80) {
      output_.append(std::string_view(bytes.data(), 1));
      return;
    }
    size_t size = 0;
    for (; value >= 0x80; value >>= 7) bytes[size++] = static_cast<char>(value | 0x80);
    bytes[size++] = static_cast<char>(value);
    output_.append(std::string_view(bytes.data(), size));
  }

  void time(Time value) { number(static_cast<uint64_t>(value.time_since_epoch().count())); }

  void text(std::string_view value) {
    number(value.size());
    output_.append(value);
  }

  template <size_t kSize>
  void bytes(const Bytes<kSize>& value) {
    output_.append(as_text(value));
  }

 private:
  Output& output_;
};

/// Reading past the end, or what no `Packer` wrote, makes `ok` false. All values are empty from then on.
class Unpacker {
 public:
  explicit Unpacker(std::string_view input) : rest_(input) {}

  uint64_t number() {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<uint8_t>(take(1)[0]);
      value |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    return fail();
  }

  /// One that is far out of range can only be damage, and sums of it would overflow.
  Duration duration() {
    constexpr Duration kLongest = 1000 * kForever;
    const Duration value(number());
    return value >= -kLongest && value <= kLongest ? value : Duration(fail());
  }

  Time time() { return Time(duration()); }
  std::string_view text() { return take(number()); }

  template <size_t kSize>
  Bytes<kSize> bytes() {
    Bytes<kSize> value{};
    take(kSize).copy(value.data(), kSize);
    return value;
  }

  [[nodiscard]] bool ok() const { return ok_; }
  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  std::string_view take(uint64_t size) {
    if (size > rest_.size()) size = fail();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  uint64_t fail() {
    ok_ = false;
    rest_ = {};
    return 0;
  }

  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace semel
