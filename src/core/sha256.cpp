#include "core/sha256.hpp"

#include <utility>

namespace semel::core {

Sha256::Sha256() { SHA256_Init(&state_); }

void Sha256::append_past_gathered(std::string_view bytes) {
  SHA256_Update(&state_, gathered_.data(), std::exchange(gathered_size_, 0));
  SHA256_Update(&state_, bytes.data(), bytes.size());
}

Digest Sha256::finish() {
  append_past_gathered("");
  Digest digest{};
  SHA256_Final(reinterpret_cast<unsigned char*>(digest.data()), &state_);
  return digest;
}

ShortDigest Sha256::finish_short() {
  ShortDigest digest{};
  as_text(finish()).copy(digest.data(), digest.size());
  return digest;
}

}  // namespace semel::core
