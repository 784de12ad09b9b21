#include "guard/brake.hpp"

#include <algorithm>

namespace semel::guard {
namespace {

Duration between_probes(const core::Rate& limit) {
  return std::clamp<Duration>(limit.per / static_cast<int64_t>(limit.count), 1s, 5s);
}

}  // namespace

bool Brake::lets_through(const core::Rate& limit, net::Deadline now) {
  const std::lock_guard lock(mutex_);
  if (latest_doubts_.empty() || now - latest_doubts_.back() >= limit.per) engaged_ = false;
  if (engaged_ && now < next_probe_) return false;
  next_probe_ = now + between_probes(limit);
  return true;
}

void Brake::note_doubt(const core::Rate& limit, net::Deadline now) {
  const std::lock_guard lock(mutex_);
  latest_doubts_.push_back(now);
  while (latest_doubts_.size() > limit.count) latest_doubts_.pop_front();
  if (engaged_ || latest_doubts_.size() < limit.count || now - latest_doubts_.front() >= limit.per) return;
  engaged_ = true;
  next_probe_ = now + between_probes(limit);
}

}  // namespace semel::guard
