#include "gateway/waiting_room.hpp"

namespace semel::gateway {

class WaitingRoom::Seat : semel::Pinned {
 public:
  Seat(WaitingRoom& room, const core::OperationId& id) : room_(room) {
    const std::lock_guard lock(room_.mutex_);
    place_ = room_.waiters_.emplace(id, Waiter{&net::Loop::current(), woken});
  }

  ~Seat() {
    const std::lock_guard lock(room_.mutex_);
    room_.waiters_.erase(place_);
  }

  const std::shared_ptr<net::Event> woken = std::make_shared<net::Event>();

 private:
  WaitingRoom& room_;
  decltype(waiters_)::iterator place_;
};

net::Task<> WaitingRoom::wait(core::OperationId id, net::Deadline deadline) {
  const Seat seat(*this, id);
  co_await seat.woken->wait(deadline);
}

void WaitingRoom::announce(const core::OperationId& id) {
  const std::lock_guard lock(mutex_);
  for (auto [each, end] = waiters_.equal_range(id); each != end; ++each) {
    each->second.loop->post([woken = each->second.woken] {
      if (const std::shared_ptr<net::Event> event = woken.lock()) event->notify();
    });
  }
}

}  // namespace semel::gateway
