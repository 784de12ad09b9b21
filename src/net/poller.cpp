#include "net/poller.hpp"

#include <stdexcept>

#include "net/loop.hpp"
#include "net/uv_handle.hpp"

namespace semel::net {

Poller::Poller(int fd) : handle_(new uv_poll_t{}) {
  if (const int error = uv_poll_init(Loop::current().handle(), handle_, fd)) {
    throw std::runtime_error(uv_strerror(error));
  }
  handle_->data = this;
}

Poller::~Poller() { close_and_delete(handle_); }

Wait Poller::readable(Deadline deadline) {
  if (!readable_) watch(watched_ | UV_READABLE);
  return reader_.wait_unless(readable_, deadline);
}

Wait Poller::writable(Deadline deadline) {
  watch(watched_ | UV_WRITABLE);
  return writer_.wait(deadline);
}

void Poller::mark_readable() {
  readable_ = true;
  reader_.notify();
}

void Poller::wake_all() {
  mark_readable();
  writer_.notify();
}

void Poller::watch(int events) {
  if (events == watched_) return;
  watched_ = events;
  uv_poll_start(handle_, events, on_events);
}

void Poller::on_events(uv_poll_s* handle, int status, int events) {
  Poller& self = *static_cast<Poller*>(handle->data);
  if (status < 0) {
    // libuv has stopped watching. The next read or write reports the cause.
    self.watched_ = 0;
    events = UV_READABLE | UV_WRITABLE;
  }
  // Events are level-triggered: one that nobody waits for would fire in every turn.
  int unwanted = events & UV_WRITABLE;
  if ((events & UV_READABLE) != 0) {
    if (!self.reader_.awaited()) unwanted |= UV_READABLE;
    self.mark_readable();
  }
  if ((events & UV_WRITABLE) != 0) self.writer_.notify();
  self.watch(self.watched_ & ~unwanted);
}

}  // namespace semel::net
