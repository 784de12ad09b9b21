#include "gateway/observed.hpp"

#include "gateway/identify.hpp"
#include "gateway/pass_through.hpp"
#include "guard/claim.hpp"

namespace semel::gateway {
namespace {

// The end of an answer waits for its record, or a quick retry would be counted as a conflict. It does not wait for a
// store that is in trouble.
constexpr Duration kLongestHold = 50ms;
// Past this, requests are only forwarded.
constexpr size_t kMaxUnrecorded = 20'000;

}  // namespace

struct Observer::Sighting {
  std::shared_ptr<const core::Policy> policy;
  core::Operation operation;
  std::optional<guard::Admission> admission;
  core::Ending ending{core::Outcome::release};
  bool answered = false;
  bool recorded = false;
  net::Event changed;
};

net::Task<> Observer::serve(Visit& visit, std::shared_ptr<const core::Policy> policy) {
  BufferedBody body(visit);
  Identified identified;
  std::optional<Problem> problem = co_await identify(visit, body, identified);
  if (problem && body.unreadable()) co_return visit.refuse(std::move(*problem));
  if (problem) visit.note_spared(problem->code);
  if (problem || !identified.operation || unrecorded_ >= kMaxUnrecorded) {
    co_return co_await pass_through(visit, body.bytes());
  }

  const auto sighting = std::make_shared<Sighting>();
  sighting->policy = std::move(policy);
  sighting->operation = *identified.operation;
  recording_.spawn(record(visit.guard(), sighting));
  co_await pass_through(visit, body.bytes(), &sighting->ending);
  sighting->answered = true;
  sighting->changed.notify();
  co_await sighting->changed.wait_unless(sighting->recorded, net::after(kLongestHold));
  if (const auto& admission = sighting->admission) visit.trace().note_admission(*admission);
}

net::Task<> Observer::record(guard::Guard& guard, std::shared_ptr<Sighting> sighting) {
  ++unrecorded_;
  guard::Admission given = co_await guard.admit(*sighting->policy, sighting->operation);
  const guard::Admission& admission = sighting->admission.emplace(std::move(given));
  if (admission.claim) {
    co_await sighting->changed.wait_unless(sighting->answered, net::kNever);
    co_await admission.claim->settle(sighting->ending);
  }
  --unrecorded_;
  sighting->recorded = true;
  sighting->changed.notify();
}

}  // namespace semel::gateway
