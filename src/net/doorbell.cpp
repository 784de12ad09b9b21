#include "net/doorbell.hpp"

#include "net/loop.hpp"
#include "net/uv_handle.hpp"

namespace semel::net {

Doorbell::Doorbell(std::function<void()> answer) : answer_(std::move(answer)), handle_(new uv_async_t{}) {
  handle_->data = this;
  uv_async_init(Loop::current().handle(), handle_,
                [](uv_async_t* handle) { static_cast<Doorbell*>(handle->data)->answer_(); });
}

Doorbell::~Doorbell() { close_and_delete(handle_); }

void Doorbell::ring() { uv_async_send(handle_); }

}  // namespace semel::net
