#include "jobs/sweeper.hpp"

namespace semel::jobs {
namespace {

constexpr Duration kBetweenSweeps = 1s;
constexpr int kRestPerReading = 20;
// A count that is as quick as this is made for every scrape, so that a small store's is never out of date.
constexpr Duration kCheapCount = 50ms;
constexpr Duration kCensusWaitsFor = 1s;

Duration since(net::Deadline began) { return std::chrono::floor<Duration>(net::Clock::now() - began); }

}  // namespace

net::Task<Census> Sweeper::census() {
  if (counting_.done() && net::Clock::now() >= next_count_) counting_ = count();
  co_await counted_.wait_unless(counting_.done(), net::after(kCensusWaitsFor));
  co_return census_;
}

net::Task<> Sweeper::count() {
  const net::Deadline began = net::Clock::now();
  Census next{.routes = {}, .taken_at = began};
  for (const std::string& name : office_.route_names) next.routes[name];
  bool whole = true;
  for (const Office::Desk& desk : office_.desks) {
    guard::Clerk::Listed page;
    do {
      const store::Selection unfinished{.only_unfinished = true};
      page = co_await desk.clerk().list(unfinished, page.cursor);
      for (const guard::Entry& entry : page.entries) {
        const core::Found& found = entry.found;
        const bool in_doubt = found.state() == core::Record::State::in_doubt;
        if (!in_doubt && found.record.job.empty()) continue;
        Census::Route& route = next.routes[office_.terms_for(found.record)->policy.route];
        if (in_doubt) route.doubts.add(found.now - core::doubted_at(found));
        const std::optional<core::Job> job = core::decode_job(found.record.job);
        if (job) route.jobs[job->status()].add(found.now - found.record.started_at);
      }
    } while (!page.cursor.empty());
    whole = whole && page.failure.empty();
  }
  if (whole) census_ = std::move(next);
  next_count_ = net::after(kRestPerReading * (since(began) - kCheapCount));
  counted_.notify();
}

net::Task<> Sweeper::keep_reconciling() {
  for (Duration reading{};;) {
    co_await net::sleep(std::max(kBetweenSweeps, kRestPerReading * reading));
    reading = {};
    if (!office_.any_route_reconciles) continue;
    for (const Office::Desk& desk : office_.desks) reading += co_await reconcile(desk.clerk());
  }
}

net::Task<Duration> Sweeper::reconcile(guard::Clerk& clerk) {
  Duration reading{};
  guard::Clerk::Listed page;
  do {
    const net::Deadline began = net::Clock::now();
    const store::Selection unfinished{.only_unfinished = true};
    page = co_await clerk.list(unfinished, page.cursor);
    if (page.failure.empty()) reading += since(began);
    for (const guard::Entry& entry : page.entries) {
      const std::shared_ptr<const Terms> terms = office_.terms_for(entry.found.record);
      if (terms->reconcile) co_await reconciler_.ask_in_background(clerk, *terms, entry);
    }
  } while (!page.cursor.empty());
  co_return reading;
}

}  // namespace semel::jobs
