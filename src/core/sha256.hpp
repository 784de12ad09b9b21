#pragma once

#include <openssl/sha.h>

#include "base/packing.hpp"

namespace semel::core {

using Digest = Bytes<32>;
using ShortDigest = Bytes<16>;

class Sha256 {
 public:
  Sha256();

  void append(std::string_view bytes);

  /// Adds `bytes` with their length, so that where one field ends and the next begins is hashed too.
  void field(std::string_view bytes) { Packer(*this).text(bytes); }

  Digest finish();
  ShortDigest finish_short();

 private:
  SHA256_CTX state_{};
};

}  // namespace semel::core
