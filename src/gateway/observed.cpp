#include "gateway/observed.hpp"

#include "gateway/identify.hpp"
#include "gateway/pass_through.hpp"
#include "guard/claim.hpp"

namespace semel::gateway {
namespace {

// The end of an answer waits for its record, or a quick retry would be counted as a conflict. It does not wait for a
// store that is in trouble.
constexpr Duration kLongestHold = 50ms;

net::Task<> flush_after_hold(http::Exchange& exchange) {
  co_await net::sleep(kLongestHold);
  co_await exchange.flush();
}

}  // namespace

net::Task<> serve_observed(Visit& visit) {
  BufferedBody body(visit);
  Identified identified;
  std::optional<Problem> problem = co_await identify(visit, body, identified);
  if (problem && body.unreadable()) co_return visit.refuse(std::move(*problem));
  if (problem) visit.note_spared(problem->code);
  if (problem || !identified.operation) co_return co_await pass_through(visit, body.bytes());

  net::Task<guard::Admission> admitting = visit.guard().admit(visit.policy(), *identified.operation);
  core::Ending ending{core::Outcome::release};
  co_await pass_through(visit, body.bytes(), &ending);
  const net::Task<> flushing = flush_after_hold(visit.exchange());
  const guard::Admission admission = co_await admitting;
  if (admission.claim) co_await admission.claim->settle(ending);
}

}  // namespace semel::gateway
