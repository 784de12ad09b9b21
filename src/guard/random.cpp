#include "guard/random.hpp"

#include <stdexcept>

#include <openssl/rand.h>

namespace semel::guard {

core::Attempt Random::attempt() {
  core::Attempt attempt{};
  fill(attempt.data(), attempt.size());
  attempt[6] = static_cast<char>((attempt[6] & 0x0f) | 0x40);
  attempt[8] = static_cast<char>((attempt[8] & 0x3f) | 0x80);
  return attempt;
}

store::Revision Random::revision() {
  store::Revision revision = 0;
  fill(&revision, sizeof revision);
  return revision;
}

void Random::fill(void* into, size_t size) {
  if (left_ < size) {
    if (RAND_bytes(reinterpret_cast<unsigned char*>(pool_.data()), static_cast<int>(pool_.size())) != 1) {
      throw std::runtime_error("the system gives no random numbers");
    }
    left_ = pool_.size();
  }
  left_ -= size;
  std::memcpy(into, pool_.data() + left_, size);
}

}  // namespace semel::guard
