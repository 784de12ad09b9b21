#pragma once

#include <memory>

#include <uv.h>

namespace semel::net {

/// libuv finishes closing a handle in a later turn, so the handle has to outlive its owner.
template <class Handle>
void close_and_delete(Handle* handle) {
  uv_close(reinterpret_cast<uv_handle_t*>(handle),
           [](uv_handle_t* closed) { delete reinterpret_cast<Handle*>(closed); });
}

}  // namespace semel::net
