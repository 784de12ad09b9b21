#include "jobs/broker_log.hpp"

#include "base/text.hpp"

namespace semel::jobs {

void BrokerLog::write(Level level, std::string news) const {
  // Part of it is the broker's own text.
  std::ranges::replace_if(news, std::not_fn(is_printable), '?');
  report_(level, news);
}

void BrokerLog::trouble(const std::string& part, const Trouble& trouble) {
  const bool known = is_known(trouble.refusal);
  troubles_[part].insert(trouble.refusal);
  if (known) return;
  if (trouble.refusal == 0) {
    write(Level::warning, "the broker is unavailable, and accepted jobs wait for it: " + trouble.cause);
  } else {
    write(Level::error, "the broker cannot be used as it is set up: " + trouble.cause);
  }
}

void BrokerLog::relief(const std::string& part) {
  const auto ended = troubles_.extract(part);
  if (ended.empty() || std::ranges::all_of(ended.mapped(), [this](int refusal) { return is_known(refusal); })) return;
  write(Level::info, "the broker is available again");
}

bool BrokerLog::is_known(int refusal) const {
  return std::ranges::any_of(troubles_, [refusal](const auto& each) { return each.second.contains(refusal); });
}

}  // namespace semel::jobs
