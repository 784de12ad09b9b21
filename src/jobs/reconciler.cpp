#include "jobs/reconciler.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "base/time_text.hpp"
#include "jobs/resolution.hpp"

namespace semel::jobs {
namespace {

namespace json = boost::json;

constexpr size_t kMaxOpenQuestions = 16;
constexpr Duration kBetweenBackgroundQuestions = 20ms;
constexpr Duration kAnswerTimeout = 10s;
constexpr int kRenewalsPerQuestionLease = 3;
constexpr Duration kRetryWaitsFor = 2s;
// JSON's escapes can make a body this many times as long.
constexpr size_t kWorstEscaping = 6;

struct Heard {
  std::optional<core::Resolution> resolution{};
  std::string why_not{};
};

Heard understand(const http::Fetched& fetched) {
  if (fetched.status == 0) return {.why_not = fetched.failure};
  if (fetched.status != 200) return {.why_not = fmt::format("it answered {}", fetched.status)};
  json::error_code error;
  const json::value said = json::parse(fetched.body, error);
  if (error) return {.why_not = "its answer is not JSON"};
  ReadResolution read = read_resolution(said);
  if (!read.mistake.empty()) return {.why_not = std::string(read.mistake)};
  read.resolution.by = core::Actor::reconciler;
  return {std::move(read.resolution)};
}

net::Task<Heard> put_question(const Terms& terms, const http::Url& url, const core::Record& record) {
  const std::string body = json::serialize(json::object{
      {"attempt", core::format_attempt(record.attempt)},
      {"key", record.key_as_sent},
      {"method", record.method},
      {"path", record.path},
      {"started_at", format_time(record.started_at)},
  });
  const std::string bearer = "Bearer " + terms.reconcile_token;
  http::Ask ask{
      "POST", {{"Content-Type", "application/json"}}, body, (kWorstEscaping * terms.policy.max_response) + kMiB};
  if (!terms.reconcile_token.empty()) ask.headers.push_back({"Authorization", bearer});
  http::Client client(url.server, url.tls ? terms.tls : std::nullopt);
  const http::Fetched fetched = co_await http::fetch(client, url, ask, net::after(kAnswerTimeout));
  co_return understand(fetched);
}

/// Keeps others from asking about a doubt while a question is open.
class AskersLease : Pinned {
 public:
  AskersLease(guard::Clerk& clerk, guard::Entry entry, Duration length)
      : clerk_(clerk), entry_(std::move(entry)), length_(length) {}

  /// The record as last written. A renewal is never cut short, as it might land unseen and outlive the question.
  net::Task<guard::Entry> end() {
    ended_ = true;
    ending_.notify();
    co_await renewing_;
    entry_.found.now = entry_.now();
    entry_.read_at = net::Clock::now();
    co_return entry_;
  }

 private:
  net::Task<> renew() {
    while (true) {
      co_await ending_.wait_unless(ended_, net::after(length_ / kRenewalsPerQuestionLease));
      if (ended_) co_return;
      const guard::Handled renewed = co_await clerk_.rewrite(entry_, core::while_asking(entry_.found, length_));
      if (renewed.ok() && renewed.entry) entry_ = *renewed.entry;
      if (!renewed.ok() && renewed.result != guard::Handled::Result::unavailable) co_return;
    }
  }

  guard::Clerk& clerk_;
  guard::Entry entry_;
  Duration length_;
  bool ended_ = false;
  net::Event ending_;
  net::Task<> renewing_ = renew();
};

}  // namespace

net::Task<bool> Reconciler::ask_for_retry(guard::Clerk& clerk, const Terms& terms, const guard::Entry& entry) {
  if (open_questions_ >= kMaxOpenQuestions || !core::may_ask(entry.found, core::Prompt::retry)) co_return false;
  const auto ended = std::make_shared<bool>();
  questions_.spawn(ask(clerk, terms, entry, ended));
  const net::Deadline deadline = net::after(kRetryWaitsFor);
  while (!*ended && net::Clock::now() < deadline) co_await ended_.wait(deadline);
  co_return *ended;
}

net::Task<> Reconciler::ask_in_background(guard::Clerk& clerk, const Terms& terms, const guard::Entry& entry) {
  if (!core::may_ask(entry.found, core::Prompt::sweep)) co_return;
  co_await net::sleep_until(next_turn_);
  while (open_questions_ >= kMaxOpenQuestions) co_await ended_.wait();
  next_turn_ = net::after(kBetweenBackgroundQuestions);
  questions_.spawn(ask(clerk, terms, entry, std::make_shared<bool>()));
}

net::Task<> Reconciler::ask(guard::Clerk& clerk, Terms terms, guard::Entry entry, std::shared_ptr<bool> ended) {
  ++open_questions_;
  // A route may have a long lease for the sake of long work. A killed asker need not be waited for as long.
  const Duration lease = std::min(terms.policy.lease, kAnswerTimeout);
  guard::Handled taken = co_await clerk.rewrite(entry, core::while_asking(entry.found, lease));
  if (taken.ok() && taken.entry && terms.reconcile) {
    AskersLease asking(clerk, *taken.entry, lease);
    const Heard heard = co_await put_question(terms, *terms.reconcile, entry.found.record);
    const guard::Entry held = co_await asking.end();
    if (heard.resolution) {
      co_await clerk.resolve(terms.policy, held, *heard.resolution);
    } else {
      co_await clerk.rewrite(held, core::after_asking(held.found, heard.why_not));
      clerk.emit(core::Event::Kind::still_in_doubt, terms.policy, held, core::Actor::reconciler, 0, heard.why_not);
    }
  }
  --open_questions_;
  *ended = true;
  ended_.notify();
}

}  // namespace semel::jobs
