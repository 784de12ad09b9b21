#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>

namespace semel {

/// A queue of bytes. Unlike a string it hands out room without clearing it, and appends several parts at once.
class Buffer {
 public:
  [[nodiscard]] size_t size() const { return end_ - begin_; }
  [[nodiscard]] bool empty() const { return end_ == begin_; }
  [[nodiscard]] std::string_view view() const { return {data_.get() + begin_, size()}; }
  [[nodiscard]] std::span<char> bytes() { return {data_.get() + begin_, size()}; }

  /// Room for exactly `count` more bytes, to be followed by `commit`. Earlier views become invalid.
  std::span<char> room(size_t count) {
    if (capacity_ - end_ < count) make_room(count);
    return {data_.get() + end_, count};
  }
  void commit(size_t count) { end_ += count; }

  template <class... Parts>
  void append(const Parts&... parts) {
    char* out = room((view_of(parts).size() + ...)).data();
    ((out = copy(view_of(parts), out)), ...);
    end_ = static_cast<size_t>(out - data_.get());
  }

  /// Drops bytes from the front. Views of them stay valid until the next `room` or `append`.
  void consume(size_t count) {
    begin_ += count;
    if (begin_ == end_) begin_ = end_ = 0;
  }
  void truncate(size_t new_size) { end_ = begin_ + new_size; }
  void clear() { begin_ = end_ = 0; }
  /// Frees an empty buffer that has grown past `capacity`.
  void shrink_to(size_t capacity) {
    if (empty() && capacity_ > capacity) *this = Buffer();
  }

 private:
  static constexpr size_t kSmallestCapacity = 1024;

  /// Not `std::ranges::copy`, which in libstdc++ 12 goes byte by byte.
  static char* copy(std::string_view bytes, char* out) { return out + bytes.copy(out, bytes.size()); }

  static std::string_view view_of(std::string_view text) { return text; }

  /// With its size known, a literal needs no call to measure or to copy it.
  template <size_t kSize>
  static std::string_view view_of(const char (&literal)[kSize]) {  // NOLINT(*-c-arrays)
    return {literal, kSize - 1};
  }

  void make_room(size_t count) {
    const std::string_view held = view();
    // Sliding only when as much was consumed keeps the copying linear.
    if (held.size() + count <= capacity_ && held.size() <= begin_) {
      copy(held, data_.get());
    } else {
      capacity_ = std::max({held.size() + count, 2 * held.size(), kSmallestCapacity});
      auto larger = std::make_unique_for_overwrite<char[]>(capacity_);  // NOLINT(*-c-arrays)
      copy(held, larger.get());
      data_ = std::move(larger);
    }
    begin_ = 0;
    end_ = held.size();
  }

  std::unique_ptr<char[]> data_;  // NOLINT(*-c-arrays)
  size_t capacity_ = 0;
  size_t begin_ = 0;
  size_t end_ = 0;
};

}  // namespace semel
