#include "saga_checks.hpp"

#include "world.hpp"

namespace semel::sim {
namespace {

/// The last step from `first` on that was done, can be undone, and is not; or null.
const Call* left_standing(const Request& request, size_t first) {
  for (size_t step = request.actions.size(); step-- > first;) {
    const bool undoable = !request.key.terms->plan->steps[step].compensate.empty();
    if (undoable && request.actions[step].result && !request.compensations[step].result) return &request.actions[step];
  }
  return nullptr;
}

bool began_undoing(const Request& request) {
  return std::ranges::any_of(request.compensations, [](const Call& each) { return each.times_sent > 0; });
}

}  // namespace

std::string name_of(const Call& call) {
  return fmt::format("{} {} of request {}", call.undoes ? "compensation" : "step", call.step, call.request->number);
}

void check_turn(const Call& call, std::string_view body) {
  const Request& request = *call.request;
  const auto out_of_order = [&](const std::string& why) { world().fail("out of order", name_of(call) + why); };
  for (const Call& earlier : std::span(request.actions).first(call.step)) {
    if (!earlier.result) {
      out_of_order(" comes before " + name_of(earlier));
    } else if (body.find(earlier.result->body) == std::string_view::npos) {
      out_of_order(" lacks the response of " + name_of(earlier));
    }
  }
  if (!call.undoes) {
    if (began_undoing(request)) out_of_order(" comes after a compensation");
    return;
  }
  if (const Call* later = left_standing(request, call.step + 1))
    out_of_order(" comes before undoing " + name_of(*later));
  // An operator may have a step undone that only may have run.
  if (!request.actions[call.step].result && !request.cancelled) out_of_order(" undoes what was not done");
}

void check_end(const Request& request) {
  const auto wrong_end = [&](const std::string& why) {
    world().fail("wrong end",
                 fmt::format("request {} ended with {}, but {}", request.number, request.final_status, why));
  };
  const bool all_done = std::ranges::all_of(request.actions, [](const Call& each) { return each.result.has_value(); });
  if (request.final_status == 0) {
    world().fail("never settled", fmt::format("the job of request {} has vanished", request.number));
  } else if (request.final_status < 400) {
    world().count("job: completed");
    if (!all_done || began_undoing(request)) wrong_end("not all of its steps stand");
    if (request.cancellation_confirmed) wrong_end("an operator had given it up");
  } else {
    world().count("job: failed and undone");
    if (const Call* standing = left_standing(request, 0)) wrong_end(name_of(*standing) + " stands");
    if (all_done && !request.cancelled) wrong_end("all of it was done");
  }
}

}  // namespace semel::sim
