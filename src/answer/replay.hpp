#pragma once

#include "core/record.hpp"

namespace semel::answer {

/// The response that a record keeps, made ready for one retry. It points into the record's text.
class Replay {
 public:
  explicit Replay(const core::Record& record);

  /// Whether the body has a coding that a retry with these headers does not accept.
  [[nodiscard]] bool needs_decoding(Headers request) const;

  /// It can take long. A body that is damaged or grows too large stays as it was stored.
  void decode();

  [[nodiscard]] std::string_view body() const { return decoded_ ? *decoded_ : stored_; }

  /// How much memory the body takes, in both forms.
  [[nodiscard]] size_t bytes() const { return stored_.size() + (decoded_ ? decoded_->size() : 0); }

  int status;
  std::string_view reason;
  std::vector<Header> headers;

 private:
  std::string_view stored_;
  std::optional<std::string> decoded_;
};

}  // namespace semel::answer
