// libFuzzer's way in. The build names the target.
#include <cstdint>
#include <cstdlib>

#include "targets.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  semel::fuzz::SEMEL_FUZZ_TARGET({reinterpret_cast<const char*>(data), size});
  return 0;
}

/// Inputs are full of made-up addresses, and nothing that only reads them may reach for one.
extern "C" int socket(int /*family*/, int /*type*/, int /*protocol*/) noexcept { std::abort(); }
