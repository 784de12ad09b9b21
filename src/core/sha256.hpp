#pragma once

#include <openssl/sha.h>

#include "base/packing.hpp"

namespace semel::core {

using Digest = Bytes<32>;
using ShortDigest = Bytes<16>;

class Sha256 {
 public:
  Sha256();

  void append(std::string_view bytes) {
    if (bytes.size() <= gathered_.size() - gathered_size_) {
      gathered_size_ += bytes.copy(gathered_.data() + gathered_size_, bytes.size());
    } else {
      append_past_gathered(bytes);
    }
  }

  /// Adds `bytes` with their length, so that where one field ends and the next begins is hashed too.
  void field(std::string_view bytes) { Packer(*this).text(bytes); }

  Digest finish();
  ShortDigest finish_short();

 private:
  void append_past_gathered(std::string_view bytes);

  SHA256_CTX state_{};
  /// Most input is many short fields, and a call to OpenSSL for each would cost more than hashing them.
  Bytes<128> gathered_{};
  size_t gathered_size_ = 0;
};

}  // namespace semel::core
