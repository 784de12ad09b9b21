#include "core/decisions.hpp"

namespace semel::core {
namespace {

using State = Record::State;

Outcome default_outcome(int status, Headers headers) {
  // Frameworks send these during or after the work.
  if (status == 406 || status == 408 || status == 499) return Outcome::doubt;
  if (status / 100 == 4 || status == 307 || status == 308) return Outcome::release;
  if (status == 503 && find_header(headers, "Retry-After")) return Outcome::release;
  return status / 100 == 2 || status / 100 == 3 ? Outcome::keep : Outcome::doubt;
}

}  // namespace

Verdict judge(const Policy& policy, const Operation& operation, const Found& found) {
  const State state = found.state();
  if (state == State::released) return Verdict::run;
  if (found.record.credentials != operation.credentials) return Verdict::caller_mismatch;
  if (policy.fingerprint != FingerprintMode::none && found.record.fingerprint != operation.fingerprint) {
    return Verdict::payload_mismatch;
  }
  if (!found.record.job.empty() && state != State::done) return Verdict::accepted;
  if (state == State::in_doubt) return policy.on_doubt == OnDoubt::retry ? Verdict::run : Verdict::in_doubt;
  if (state == State::running) return Verdict::in_progress;
  return found.record.response ? Verdict::replay : Verdict::not_kept;
}

std::optional<Outcome> parse_outcome(std::string_view name) {
  if (iequals(name, "keep")) return Outcome::keep;
  if (iequals(name, "release")) return Outcome::release;
  if (iequals(name, "doubt")) return Outcome::doubt;
  return std::nullopt;
}

Outcome classify(const Policy& policy, int status, Headers headers) {
  std::optional<Outcome> said;
  for_each_item(headers, kOutcomeHeader, [&](std::string_view word) {
    if (const std::optional<Outcome> each = parse_outcome(word)) said = said && said != each ? Outcome::doubt : *each;
  });
  if (said) return *said;
  for (const int rule : {status, status / 100}) {
    if (const auto found = policy.outcomes.find(rule); found != policy.outcomes.end()) return found->second;
  }
  return default_outcome(status, headers);
}

Record claim(const Policy& policy, const Operation& operation, const Attempt& attempt, Time now) {
  return {
      .attempt = attempt,
      .credentials = operation.credentials,
      .fingerprint = operation.fingerprint,
      .started_at = now,
      .lease = policy.lease,
      .key_as_sent = operation.key_as_sent,
      .method = operation.method,
      .path = operation.path,
      .trace = operation.trace,
      .observed = policy.observes(),
  };
}

std::optional<Record> settle(const Policy& policy, Record claimed, const Ending& ending) {
  if (ending.outcome == Outcome::release && claimed.notes.empty()) return std::nullopt;
  if (ending.outcome == Outcome::doubt && policy.on_doubt == OnDoubt::retry) return std::nullopt;
  constexpr std::array kStates{State::done, State::released, State::in_doubt};
  claimed.state = kStates[static_cast<size_t>(ending.outcome)];
  claimed.cause = ending.cause;
  claimed.lease = 0s;
  claimed.status = ending.status;
  if (claimed.state == State::done && policy.keep_response) claimed.response = ending.response;
  return claimed;
}

Duration lifetime(const Policy& policy, const Record& record) {
  if (!record.job.empty() && is_unfinished(record)) return kForever;
  // A lapse writes nothing, so a running record must already last as long as the doubt that it may become.
  return is_unfinished(record) ? record.lease + std::max(policy.doubt_ttl, policy.ttl) : record.lease + policy.ttl;
}

bool is_unfinished(const Record& record) {
  return !record.observed && (record.state == State::running || record.state == State::in_doubt);
}

std::optional<Duration> due_in(const Record& record) {
  return !record.job.empty() && record.state == State::running ? std::optional(record.lease) : std::nullopt;
}

bool still_holds(const Attempt& attempt, const Record& found) {
  return found.attempt == attempt && (found.state == State::running || found.state == State::in_doubt);
}

bool is_replayed(const Policy& policy, const Header& header) {
  return policy.replay_cookies || !header.is("Set-Cookie");
}

std::string replayed_headers(const Policy& policy, std::string_view packed) {
  std::vector<Header> headers;
  unpack_headers(packed, headers);
  std::string replayed;
  for (const Header& header : headers) {
    if (is_replayed(policy, header)) pack_header(replayed, header);
  }
  return replayed;
}

}  // namespace semel::core
