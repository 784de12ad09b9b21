#include <csignal>
#include <span>

#include <unistd.h>

#include "scenario.hpp"

namespace {

constexpr std::string_view kUsage =
    R"(usage: ./dev simulate [--seeds N] [--from S] [--trace]   run N seeds, beginning with S
       ./dev simulate --seed S [--trace]                 run one
       ./dev simulate --planted [NAME...]                plant bugs in copies of the sources, and find them
)";

struct Options {
  uint64_t from = 1;
  uint64_t seeds = 10'000;
  bool trace = false;
};

std::optional<Options> read_options(std::span<char*> words) {
  Options options;
  for (size_t at = 0; at < words.size(); ++at) {
    const std::string_view flag = words[at];
    if (flag == "--trace") {
      options.trace = true;
      continue;
    }
    const std::optional<uint64_t> number =
        ++at < words.size() ? semel::parse_number<uint64_t>(words[at]) : std::nullopt;
    if (!number || (flag != "--seeds" && flag != "--from" && flag != "--seed")) return std::nullopt;
    (flag == "--seeds" ? options.seeds : options.from) = *number;
    if (flag == "--seed") options.seeds = 1;
  }
  return options;
}

std::string failure_report(uint64_t seed, std::string_view failure) {
  return fmt::format("seed {0} failed: {1}\nTo see how: ./dev simulate --seed {0} --trace\n", seed, failure);
}

/// Made before each run, since a signal handler cannot format.
std::string crash_report;

void report_crash(int signal) {
  [[maybe_unused]] const ssize_t written = write(STDOUT_FILENO, crash_report.data(), crash_report.size());
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape): report_crash tells of it
  const std::optional<Options> options = read_options(std::span(words, static_cast<size_t>(count)).subspan(1));
  if (!options) {
    fmt::print(stderr, "{}", kUsage);
    return 2;
  }
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  for (const int signal : {SIGABRT, SIGSEGV}) std::signal(signal, report_crash);

  semel::sim::Counts counts;
  for (uint64_t seed = options->from; seed - options->from < options->seeds; ++seed) {
    crash_report = failure_report(seed, "crashed: the simulator got a signal");
    const std::string failure = semel::sim::simulate(seed, counts, options->trace);
    if (failure.empty()) continue;
    fmt::print("{}", failure_report(seed, failure));
    return 1;
  }
  for (const auto& [what, times] : counts) fmt::print("{:>12}  {}\n", times, what);
  fmt::print("{} seeds from {} passed\n", options->seeds, options->from);
}
