#include "core/stoppage.hpp"

namespace semel::core {

bool may_have_run(const Job& job) { return job.unsure || job.polling(); }

std::string stoppage_id(const Attempt& attempt, const Job& job) {
  constexpr size_t kIdBytes = 8;
  Sha256 hash;
  Packer out(hash);
  out.bytes(attempt);
  out.number(job.step);
  out.number(job.undoing ? 1 : 0);
  out.time(job.call().heard_at);
  out.text(job.call().cause);
  const ShortDigest digest = hash.finish_short();
  return to_hex(as_text(digest).substr(0, kIdBytes));
}

}  // namespace semel::core
