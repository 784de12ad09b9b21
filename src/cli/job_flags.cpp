#include "cli/job_flags.hpp"

#include "cli/operate/jobs.hpp"
#include "cli/operator_flags.hpp"

namespace semel::cli {
namespace {

constexpr const char* kJobsNotes = R"(Examples:
  semel jobs list --status needs_attention
  semel jobs retry 3f9a1c0be2d4 --not-done
  semel jobs resolve 3f9a1c0be2d4 --done --body charge.json

These need SEMEL_ADMIN_TOKEN, or to be run by the gateway's user on its machine.
Exit status: 0 done, 1 failed, 2 wrong usage, 3 not found, declined or refused.)";

}  // namespace

void add_job_commands(CLI::App& app, config::Sources& sources, std::function<int()>& chosen) {
  const OperatorCommands<JobFlags> commands{sources, chosen};
  JobFlags& flags = *commands.flags;
  CLI::App& jobs =
      *app.add_subcommand("jobs", "Follow long work, and see to jobs that have stopped")->require_subcommand(1);

  CLI::App& list = commands.add(jobs, "list", "List jobs, ended ones too", list_jobs);
  add_filter(list, flags.filters, "status", "STATUS",
             "started, running, compensating, needs_attention, unfinished (any of those), completed or failed");
  add_common_filters(list, flags.filters);

  CLI::App& show = commands.add(jobs, "show", "Show a job, step by step", show_job);
  CLI::App& retry = commands.add(jobs, "retry", "Make the stuck call again", retry_job);
  CLI::App& compensate = commands.add(jobs, "compensate", "Give a job up, and undo its steps", compensate_job);
  CLI::App& resolve = commands.add(jobs, "resolve", "Take the stuck call as done, and go on", resolve_job);
  for (CLI::App* each : {&show, &retry, &compensate, &resolve}) {
    each->add_option("ID", flags.id, kIdHelp)->required()->type_name("");
  }
  for (CLI::App* each : {&retry, &compensate}) {
    each->add_flag("--not-done", flags.not_done, "The stuck call did not run and never will");
  }
  CLI::Option* done = resolve.add_flag("--done")->description("It ran, with this response")->required();
  done->disable_flag_override();
  resolve.add_option("--status", flags.status, "Its status (default 200)")->type_name("CODE");
  add_body_and_headers(resolve, flags, done);
  for (CLI::App* each : {&retry, &compensate, &resolve}) {
    add_note_and_yes(*each, flags);
    each->add_option("--stoppage", flags.stoppage, "Only if it is at this stoppage")->type_name("ID");
  }
  jobs.footer(kJobsNotes);
}

}  // namespace semel::cli
