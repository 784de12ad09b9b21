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

/// Ends if the record has become someone else's.
net::Task<> renew(guard::Clerk& clerk, guard::Entry& entry, Duration lease) {
  while (true) {
    co_await net::sleep(lease / 3);
    const guard::Handled renewed = co_await clerk.rewrite(entry, core::while_asking(entry.found, lease));
    if (renewed.ok() && renewed.entry) entry = *renewed.entry;
    if (!renewed.ok() && renewed.result != guard::Handled::Result::unavailable) co_return;
  }
}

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
  const Duration lease = terms.policy.lease;
  guard::Handled taken = co_await clerk.rewrite(entry, core::while_asking(entry.found, lease));
  if (taken.ok() && taken.entry && terms.reconcile) {
    guard::Entry held = *taken.entry;
    net::Task<> renewing = renew(clerk, held, lease);
    const Heard heard = co_await put_question(terms, *terms.reconcile, entry.found.record);
    renewing = {};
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
