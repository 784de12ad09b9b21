#include "core/meaning.hpp"

namespace semel::core {
namespace {

bool asks_for_retry(const Heard& heard) {
  const int status = heard.answer.status;
  return status == 425 || status == 429 || ((status == 409 || status == 503) && heard.retry_after);
}

Meaning meaning_for_request(const Heard& heard) {
  if (heard.outcome == Outcome::doubt) return Meaning::unknown;
  if (heard.outcome == Outcome::release) return asks_for_retry(heard) ? Meaning::again : Meaning::refused;
  return Meaning::done;
}

Meaning meaning_for_step(const Job& job, const Heard& heard) {
  const int status = heard.answer.status;
  if (job.polling() && !heard.is_result) {
    if (status == 202 || (status / 100 == 3 && heard.location)) return Meaning::poll;
    // These speak of the status page, and not of the work.
    if ((status >= 400 && status <= 405 && status != 402) || status == 410) return Meaning::unknown;
  }
  if (status == 202 && heard.location) return Meaning::poll;
  if (status / 100 == 2) return heard.outcome == Outcome::doubt ? Meaning::unknown : Meaning::done;
  if (asks_for_retry(heard)) return Meaning::again;
  return status / 100 == 4 && heard.outcome != Outcome::doubt ? Meaning::refused : Meaning::unknown;
}

}  // namespace

Meaning meaning_of(const Job& job, const Heard& heard) {
  if (heard.kind == Heard::Kind::not_sent) return Meaning::again;
  if (heard.kind == Heard::Kind::unknown) return Meaning::unknown;
  return job.plan.is_saga() ? meaning_for_step(job, heard) : meaning_for_request(heard);
}

}  // namespace semel::core
