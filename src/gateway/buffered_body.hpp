#pragma once

#include "gateway/visit.hpp"
#include "net/offload.hpp"

namespace semel::gateway {

/// A request's body, read into memory because nothing may be claimed before all of it is known.
class BufferedBody : Pinned {
 public:
  explicit BufferedBody(Visit& visit) : visit_(visit), memory_(visit.memory()) {}

  /// Reads what is left of it. Returns why it could not, or nothing.
  net::Task<std::optional<Problem>> read();

  [[nodiscard]] std::string_view bytes() const { return bytes_; }

  /// Whether reading stopped at `max_request`.
  [[nodiscard]] bool too_large() const { return too_large_; }

  /// Whether reading failed. After any other problem, what has been read and the rest can still be passed on.
  [[nodiscard]] bool unreadable() const { return unreadable_; }

  /// Runs `work` on another thread if it would take long enough to hold up other connections.
  template <class Work>
  net::Task<> work_through(Work work) const {
    if (is_heavy()) return net::compute(std::move(work));
    work();
    return {};
  }

 private:
  [[nodiscard]] bool is_heavy() const;

  Visit& visit_;
  std::string bytes_;
  http::Reservation memory_;
  bool too_large_ = false;
  bool unreadable_ = false;
};

}  // namespace semel::gateway
