#include "cli/operate/verdict_batch.hpp"

#include "admin/verdict.hpp"
#include "cli/operate/terminal.hpp"

namespace semel::cli {
namespace {

namespace json = boost::json;

constexpr size_t kBytesInCall = 4 * kMiB;

size_t how_many_fit(std::span<Ruling* const> rulings) {
  size_t count = 1;
  for (size_t bytes = rulings.front()->line.size; count < std::min(rulings.size(), admin::kMaxVerdictsInCall);
       ++count) {
    bytes += rulings[count]->line.size;
    if (bytes > kBytesInCall) break;
  }
  return count;
}

json::object call_for(std::span<Ruling* const> rulings, bool dry_run) {
  json::object call{{"dry_run", dry_run}};
  json::array& verdicts = call["verdicts"].emplace_array();
  for (const Ruling* ruling : rulings) {
    json::object& verdict = verdicts.emplace_back(ruling->line.verdict).get_object();
    verdict["id"] = ruling->line.id;
    // Once a check has shown an attempt, no other may be settled.
    const std::string& attempt = dry_run ? ruling->line.attempt : ruling->attempt;
    if (!attempt.empty()) verdict["attempt"] = attempt;
  }
  return call;
}

void note_result(const json::object& result, Ruling& ruling) {
  ruling.result = result.at("agrees") == true ? "already-resolved" : text_of(result, "result");
  ruling.detail = text_of(result, "detail");
  if (!result.contains("record")) return;
  const json::object& record = result.at("record").as_object();
  ruling.attempt = text_of(record, "attempt");
  ruling.key = text_of(record, "key");
  ruling.request = text_of(record, "method") + ' ' + text_of(record, "path");
  ruling.started_at = text_of(record, "started_at");
}

}  // namespace

void send_verdicts(AdminClient& client, const std::vector<Ruling*>& rulings, bool dry_run) {
  Progress progress(dry_run ? "Checking" : "Resolving", rulings.size());
  for (std::span rest = rulings; !rest.empty();) {
    progress.show(rulings.size() - rest.size());
    const std::span batch = rest.first(how_many_fit(rest));
    rest = rest.subspan(batch.size());
    const json::object answer = client.post("/api/keys/resolve", call_for(batch, dry_run));
    for (size_t at = 0; at < batch.size(); ++at) note_result(answer.at("results").at(at).as_object(), *batch[at]);
    for (const Ruling* ruling : batch) {
      if (ruling->result == "unavailable") throw Stop(ruling->detail);
    }
  }
}

}  // namespace semel::cli
