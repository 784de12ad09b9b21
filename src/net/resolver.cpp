#include "net/resolver.hpp"

#include "net/offload.hpp"

namespace semel::net {

Resolver::Resolver(HostPort name, LookUp source, Duration fresh_for)
    : name_(std::move(name)), source_(std::move(source)), fresh_for_(fresh_for) {
  if (is_ip_address(name_.host)) {
    known_ = look_up(name_);
    stale_at_ = kNever;
  } else {
    known_.error = "the name server has not answered for " + name_.host;
  }
}

Task<Lookup> Resolver::resolve(Deadline deadline) {
  if (known_.addresses.empty()) co_return co_await resolve_anew(deadline);
  if (Clock::now() >= stale_at_ && refreshing_.done()) refreshing_ = refresh();
  co_return known_;
}

Task<Lookup> Resolver::resolve_anew(Deadline deadline) {
  if (stale_at_ == kNever) co_return known_;
  if (refreshing_.done()) refreshing_ = refresh();
  co_await refreshed_.wait(deadline);
  co_return known_;
}

Task<> Resolver::refresh() {
  Lookup found;
  Task<> lookup = offload([&] { found = source_(name_); });
  co_await lookup;
  if (!found.addresses.empty() || known_.addresses.empty()) known_ = std::move(found);
  stale_at_ = after(fresh_for_);
  refreshed_.notify();
}

}  // namespace semel::net
