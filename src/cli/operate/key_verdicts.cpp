// `semel keys resolve --from`: check the whole file, show what it would do, ask, and only then change anything.
#include <iostream>

#include <fmt/core.h>
#include <sys/stat.h>

#include "base/time_text.hpp"
#include "cli/operate/keys.hpp"
#include "cli/operate/listing.hpp"
#include "cli/operate/terminal.hpp"
#include "cli/operate/verdict_batch.hpp"
#include "cli/operate/verdict_targets.hpp"

namespace semel::cli {
namespace {

namespace json = boost::json;

constexpr size_t kMostRowsShown = 20;
constexpr std::string_view kWouldResolve = "would-resolve";

using Rulings = std::vector<Ruling>;

std::vector<Ruling*> having(std::string_view result, Rulings& rulings) {
  std::vector<Ruling*> found;
  for (Ruling& ruling : rulings) {
    if (ruling.result == result) found.push_back(&ruling);
  }
  return found;
}

bool is_refused(const Ruling& ruling) { return ruling.result == "conflict" || ruling.result == "not-found"; }

/// A key's history ends with its record, and a key can name another caller's doubt next time. The file's age still
/// shows that a verdict is about something else.
void refuse_later_attempts(const std::string& file, Rulings& rulings) {
  struct stat status{};
  if (stat(file == "-" ? "/dev/stdin" : file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  // Some file systems keep only whole seconds.
  const std::string written_by = format_time(Time(std::chrono::seconds(status.st_mtime + 1)));
  for (Ruling* ruling : having(kWouldResolve, rulings)) {
    if (!ruling->line.attempt.empty() || ruling->started_at <= written_by) continue;
    ruling->result = "conflict";
    ruling->detail = "its attempt started after this file was written, so say which one is meant";
  }
}

Rulings check_file(AdminClient& client, const KeyFlags& flags) {
  std::vector<VerdictLine> lines = read_verdict_file(flags.verdict_file);
  Mistakes mistakes(flags.verdict_file);
  find_doubts(client, lines, mistakes);
  drop_repeats(lines, mistakes);
  mistakes.throw_if_any();

  Rulings rulings;
  for (VerdictLine& line : lines) {
    if (!line.verdict.contains("note")) line.verdict["note"] = flags.note;
    Ruling& ruling = rulings.emplace_back(Ruling{std::move(line)});
    if (!ruling.line.id.empty()) continue;
    ruling.result = "not-found";
    ruling.detail = "it names nothing that is in doubt";
  }
  send_verdicts(client, having("", rulings), true);
  for (const Ruling* ruling : having("invalid", rulings)) mistakes.add(ruling->line.number, ruling->detail);
  mistakes.throw_if_any();
  refuse_later_attempts(flags.verdict_file, rulings);
  return rulings;
}

std::string describe_targets(const std::vector<Ruling*>& targets, size_t most) {
  Table table;
  if (!targets.empty()) table.add({"LINE", "ID", "VERDICT", "STARTED", "KEY", "REQUEST"});
  for (const Ruling* target : std::span(targets).first(std::min(most, targets.size()))) {
    const json::value* response = target->line.verdict.if_contains("response");
    table.add({std::to_string(target->line.number), short_id(target->line.id),
               response == nullptr ? "not done" : "done " + text_of(response->as_object(), "status"),
               short_time(target->started_at), target->key, target->request});
  }
  if (targets.size() <= most) return table.take_text();
  return table.take_text() + fmt::format("and {} more, which --dry-run lists\n", targets.size() - most);
}

std::string question_about(const std::vector<Ruling*>& targets) {
  const auto done = std::ranges::count_if(targets, [](auto* each) { return each->line.verdict.contains("response"); });
  return fmt::format("Resolve {}: {} as done, and {} as not done, which a retry then runs?",
                     count_of(targets.size(), "doubt"), done, std::ssize(targets) - done);
}

void remark_on_refusals(const std::string& file, const std::vector<Ruling*>& rulings) {
  size_t count = 0;
  for (const Ruling* ruling : rulings) {
    if (!is_refused(*ruling) || ++count > kMostRowsShown) continue;
    remark(fmt::format("{}:{}: left unchanged: {}", file, ruling->line.number, ruling->detail));
  }
  if (count > kMostRowsShown) remark(fmt::format("and {} more, which --json lists", count - kMostRowsShown));
}

void print_results(const Rulings& rulings) {
  std::string text = "[";
  for (std::string_view separator = "\n"; const Ruling& ruling : rulings) {
    json::object result{
        {"line", ruling.line.number}, {"id", nullptr}, {"result", ruling.result}, {"detail", ruling.detail}};
    if (!ruling.line.id.empty()) result["id"] = ruling.line.id;
    text += std::exchange(separator, ",\n");
    text += json_line(result);
  }
  print_out(text + "\n]\n");
}

void apply(AdminClient& client, const KeyFlags& flags, Rulings& rulings) {
  const std::vector<Ruling*> targets = having(kWouldResolve, rulings);
  if (!flags.yes && !targets.empty()) {
    std::cerr << describe_targets(targets, kMostRowsShown);
    confirm(question_about(targets));
  }
  try {
    send_verdicts(client, targets, false);
  } catch (const Stop& stop) {
    throw Stop(fmt::format("{}. At least {} of {} were resolved. Run the same command again for the rest", stop.what(),
                           having("resolved", rulings).size(), targets.size()));
  }
  remark_on_refusals(flags.verdict_file, targets);
}

}  // namespace

int resolve_keys(AdminClient& client, const KeyFlags& flags) {
  Rulings rulings = check_file(client, flags);
  std::vector<Ruling*> all;
  for (Ruling& ruling : rulings) all.push_back(&ruling);
  remark_on_refusals(flags.verdict_file, all);
  if (!flags.dry_run) apply(client, flags, rulings);

  const auto refused = std::ranges::count_if(rulings, is_refused);
  if (flags.json) {
    print_results(rulings);
  } else {
    print_out(describe_targets(having(kWouldResolve, rulings), SIZE_MAX));
    print_out(fmt::format("{} {}, {} already resolved, {} left unchanged.\n",
                          having(flags.dry_run ? kWouldResolve : "resolved", rulings).size(),
                          flags.dry_run ? "would be resolved" : "resolved", having("already-resolved", rulings).size(),
                          refused));
  }
  return refused == 0 ? 0 : kNotDone;
}

}  // namespace semel::cli
