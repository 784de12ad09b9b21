#include "telemetry/audit/audit_trail.hpp"

#include <random>

#include <boost/json/serialize.hpp>

#include "base/time_text.hpp"
#include "base/utf8.hpp"

namespace semel::telemetry {
namespace {

using Kind = core::Event::Kind;

constexpr size_t kMaxAuditFieldBytes = 4 * kKiB;

Spool::Options audit_options(std::string destination) {
  return {
      .items = "audit lines",
      .destination = std::move(destination),
      .max_items = 200'000,
      .max_bytes = 128 * kMiB,
      .batch_items = 2000,
      .delay = 50ms,
      .patience = kForever,
      .last_chance = 3s,
  };
}

/// Empty for what changes nothing.
std::string_view audited_name(Kind kind) {
  switch (kind) {
    case Kind::claimed: return "claimed";
    case Kind::accepted: return "accepted";
    case Kind::kept: return "kept";
    case Kind::released: return "released";
    case Kind::put_in_doubt: return "doubted";
    case Kind::replaced: return "result-dropped";
    case Kind::storing_later: return "storing-later";
    case Kind::guarded_locally: return "guarded-locally";
    case Kind::passed_unguarded: return "passed-unguarded";
    case Kind::found_done: return "found-done";
    case Kind::found_not_done: return "found-not-done";
    case Kind::forgotten: return "forgotten";
    case Kind::job_retried: return "job-retried";
    case Kind::job_compensated: return "job-compensated";
    case Kind::job_resolved: return "job-resolved";
    case Kind::unconfirmed: return "unconfirmed";
    case Kind::replayed:
    case Kind::in_progress:
    case Kind::found_in_doubt:
    case Kind::payload_mismatch:
    case Kind::caller_mismatch:
    case Kind::held_back:
    case Kind::store_refused:
    case Kind::still_in_doubt: break;
  }
  return "";
}

std::string random_instance() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

void add_member(std::string& line, std::string_view name, std::string_view text) {
  if (text.empty()) return;
  text = text.substr(0, kMaxAuditFieldBytes);
  line.append(",\"").append(name).append("\":");
  if (std::ranges::all_of(text, [](char c) { return is_printable(c) && c != '"' && c != '\\'; })) {
    line.append("\"").append(text).append("\"");
    return;
  }
  std::string valid = as_valid_utf8(text);
  std::ranges::replace(valid, '\0', ' ');  // PostgreSQL has no way to hold it.
  line += boost::json::serialize(boost::json::string_view(valid));
}

}  // namespace

AuditTrail::AuditTrail(std::string space, std::string destination, Log& log,
                       std::function<std::unique_ptr<Courier>()> make_courier)
    : space_(std::move(space)),
      instance_(random_instance()),
      spool_(audit_options(std::move(destination)), log, std::move(make_courier)) {}

void AuditTrail::record(const core::Event& event) {
  constexpr auto kActors = std::to_array<std::string_view>({"holder", "reconciler", "operator"});
  const bool by_person = event.by == core::Actor::person;
  const std::string_view name = audited_name(event.kind);
  if (name.empty() || (event.policy.observes() && !by_person)) return;

  const core::Operation& operation = event.operation;
  const Time now = std::chrono::floor<Duration>(std::chrono::system_clock::now());
  std::string line =
      fmt::format(R"({{"time":"{}","instance":"{}","sequence":{})", format_time(now), instance_, ++lines_);
  add_member(line, "event", name);
  add_member(line, "actor", kActors[static_cast<size_t>(event.by)]);
  add_member(line, "namespace", space_);
  add_member(line, "route", event.policy.route);
  add_member(line, "method", operation.method);
  add_member(line, "path", operation.path);
  add_member(line, "key", operation.key_as_sent);
  add_member(line, "id", to_hex(as_text(operation.id)));
  if (event.attempt != nullptr) add_member(line, "attempt", core::format_attempt(*event.attempt));
  if (event.status != 0) line += fmt::format(R"(,"status":{})", event.status);
  if (operation.trace) add_member(line, "trace_id", to_hex(as_text(operation.trace->id)));
  add_member(line, "remark", event.cause);
  spool_.add(line.append("}\n"), by_person);
}

}  // namespace semel::telemetry
