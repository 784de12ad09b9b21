#pragma once

#include "net/wait.hpp"

struct uv_poll_s;

namespace semel::net {

/// Tells when a descriptor is ready. It remembers readiness, so that nobody makes a system call only to learn that
/// there is nothing to read, and it stays registered with the kernel from one request to the next.
class Poller : Pinned {
 public:
  explicit Poller(int fd);
  ~Poller();

  Wait readable(Deadline deadline);
  Wait writable(Deadline deadline);

  [[nodiscard]] bool known_readable() const { return readable_; }

  /// Call after each read: the loop says so again if there is more, after the other connections have had a turn.
  void forget_readable() { readable_ = false; }

  /// Wakes a reader as if there were something to read.
  void mark_readable();
  void wake_all();

 private:
  static void on_events(uv_poll_s* handle, int status, int events);
  void watch(int events);

  uv_poll_s* handle_;
  int watched_ = 0;
  bool readable_ = false;
  Event reader_;
  Event writer_;
};

}  // namespace semel::net
