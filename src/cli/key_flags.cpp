#include "cli/key_flags.hpp"

#include "cli/operate/keys.hpp"
#include "cli/operator_flags.hpp"

namespace semel::cli {
namespace {

constexpr const char* kKeysNotes = R"(Examples:
  semel keys list --state in-doubt --since 2h
  semel keys resolve 3f9a1c0be2d4 --done --status 201 --body charge.json
  semel keys resolve --from verdicts.jsonl --dry-run

These need SEMEL_ADMIN_TOKEN, or to be run by the gateway's user on its machine.
Exit status: 0 done, 1 failed, 2 wrong usage, 3 not found, declined or refused.)";

constexpr const char* kVerdictNotes = R"(A verdict file has one JSON object on each line:
  {"id": "...", "attempt": "...", "outcome": "not_done"}
  {"attempt": "...", "outcome": "done", "response": {"status": 201, "body": "..."}}
An attempt or a key can stand for the id, where it names exactly one doubt.)";

void add_list_flags(CLI::App& list, KeyFlags& flags) {
  add_filter(list, flags.filters, "state", "STATE", "running, done or in-doubt");
  add_common_filters(list, flags.filters);
  add_filter(list, flags.filters, "status", "CODE", "The API's status, such as 500");
}

/// Returns `--attempt`.
CLI::Option* add_change_flags(CLI::App& command, KeyFlags& flags) {
  add_note_and_yes(command, flags);
  return command.add_option("--attempt", flags.attempt, "Only if it is at this attempt")->type_name("UUID");
}

void add_resolve_flags(CLI::App& resolve, KeyFlags& flags) {
  CLI::Option* id = resolve.add_option("ID", flags.id, kIdHelp)->type_name("");
  CLI::Option* not_done = resolve.add_flag("--not-done", flags.not_done, "It did not run and never will: free the key");
  CLI::Option* done = resolve.add_flag("--done", flags.done, "It ran: retries get this response")->excludes(not_done);
  done->needs(resolve.add_option("--status", flags.status, "Its status")->type_name("CODE")->needs(done));
  add_body_and_headers(resolve, flags, done);
  CLI::Option* attempt = add_change_flags(resolve, flags);
  CLI::Option* from = resolve.add_option("--from", flags.verdict_file, "A file of verdicts; - is standard input");
  from->type_name("FILE")->excludes(id, done, not_done, attempt);
  resolve.add_flag("--dry-run", flags.dry_run, "Check the file and list its targets")->needs(from);
  resolve.parse_complete_callback([&flags] {
    if (flags.verdict_file.empty() && (flags.id.empty() || flags.done == flags.not_done)) {
      throw CLI::ValidationError("give an ID with --done or --not-done, or give --from FILE");
    }
  });
}

int resolve_one_or_many(AdminClient& client, const KeyFlags& flags) {
  return flags.verdict_file.empty() ? resolve_key(client, flags) : resolve_keys(client, flags);
}

}  // namespace

void add_key_commands(CLI::App& app, config::Sources& sources, std::function<int()>& chosen) {
  const OperatorCommands<KeyFlags> commands{sources, chosen};
  KeyFlags* const flags = commands.flags.get();

  CLI::App& keys = *app.add_subcommand("keys", "Find operations and settle doubts")->require_subcommand(1);
  add_list_flags(commands.add(keys, "list", "List operations", list_keys), *flags);
  CLI::App& show = commands.add(keys, "show", "Show an operation, with its history", show_key);
  show.add_option("ID", flags->id, kIdHelp)->required()->type_name("");
  add_resolve_flags(
      *commands.add(keys, "resolve", "Settle a doubt, or many", resolve_one_or_many).footer(kVerdictNotes), *flags);
  CLI::App& forget = commands.add(keys, "forget", "Delete a result, so that its key can run again", forget_key);
  forget.add_option("ID", flags->id, kIdHelp)->required()->type_name("");
  add_change_flags(forget, *flags);
  keys.footer(kKeysNotes);

  commands.add(app, "console", "Print a link that opens the web console", print_console_link)
      .add_flag("--token", flags->only_token, "Print only the admin token");
}

}  // namespace semel::cli
