#include "guard/random.hpp"

#include <cmath>
#include <stdexcept>

#include <openssl/rand.h>

namespace semel::guard {

core::Attempt Random::attempt() {
  core::Attempt attempt{};
  fill(attempt.data(), attempt.size());
  return core::as_uuid(attempt);
}

double Random::chance() { return std::ldexp(static_cast<double>(revision()), -64); }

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
