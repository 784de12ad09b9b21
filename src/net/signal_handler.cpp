#include "net/signal_handler.hpp"

#include "net/loop.hpp"
#include "net/uv_handle.hpp"

namespace semel::net {

SignalHandler::SignalHandler(int number, std::function<void()> handle)
    : handle_(std::move(handle)), signal_(new uv_signal_t{}) {
  uv_signal_init(Loop::current().handle(), signal_);
  signal_->data = this;
  uv_signal_start(
      signal_, [](uv_signal_t* signal, int) { static_cast<SignalHandler*>(signal->data)->handle_(); }, number);
}

SignalHandler::~SignalHandler() { close_and_delete(signal_); }

}  // namespace semel::net
