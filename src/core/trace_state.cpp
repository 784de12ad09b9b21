#include "core/trace_state.hpp"

#include "core/trace.hpp"

namespace semel::core {

std::string joined_tracestate(Headers headers) {
  constexpr size_t kMaxTraceStateBytes = 512;
  std::string state;
  for_each_item(headers, kTraceStateHeader, [&](std::string_view item) {
    if (state.size() + item.size() < kMaxTraceStateBytes) state.append(state.empty() ? "" : ",").append(item);
  });
  return state;
}

}  // namespace semel::core
