#include "cli/key_flags.hpp"

#include "cli/operate/admin_client.hpp"
#include "cli/operate/keys.hpp"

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

constexpr const char* kIdHelp = "The operation's id, or its first digits";

void add_list_flags(CLI::App& list, KeyFlags& flags) {
  const auto filter = [&](const std::string& name, const char* value, const char* help) {
    const auto remember = [&flags, name](const std::string& given) { flags.filters[name] = given; };
    list.add_option_function<std::string>("--" + name, remember, help)->type_name(value);
  };
  filter("state", "STATE", "running, done or in-doubt");
  filter("key", "KEY", "The idempotency key, in any spelling");
  filter("route", "ROUTE", "A route's path as in the settings, or default");
  filter("since", "T", "Started since a time (RFC 3339), a date, or an age such as 2h");
  filter("until", "T", "Started until then");
  filter("status", "CODE", "The API's status, such as 500");
}

/// Returns `--attempt`.
CLI::Option* add_change_flags(CLI::App& command, KeyFlags& flags) {
  command.add_option("--note", flags.note, "Why, for the history and the audit trail")->type_name("TEXT");
  command.add_flag("-y,--yes", flags.yes, "Do not ask");
  return command.add_option("--attempt", flags.attempt, "Only if it is at this attempt")->type_name("UUID");
}

void add_resolve_flags(CLI::App& resolve, KeyFlags& flags) {
  CLI::Option* id = resolve.add_option("ID", flags.id, kIdHelp)->type_name("");
  CLI::Option* not_done = resolve.add_flag("--not-done", flags.not_done, "It did not run and never will: free the key");
  CLI::Option* done = resolve.add_flag("--done", flags.done, "It ran: retries get this response")->excludes(not_done);
  done->needs(resolve.add_option("--status", flags.status, "Its status")->type_name("CODE")->needs(done));
  resolve.add_option("--body", flags.body_file, "Its body")->type_name("FILE")->needs(done);
  resolve.add_option("--header", flags.headers, "One of its headers")
      ->type_name("'NAME: VALUE'")
      ->allow_extra_args(false)
      ->needs(done);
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
  const auto flags = std::make_shared<KeyFlags>();
  const auto add = [&](CLI::App& parent, const char* name, const char* help, auto* run) -> CLI::App& {
    CLI::App& command = *parent.add_subcommand(name, help)->footer("");
    const auto remember = [&sources](const std::string& address) { sources.flags["admin"] = address; };
    command.add_option_function<std::string>("--admin", remember, "The admin listener (default 127.0.0.1:8081)")
        ->type_name("ADDR");
    if (&parent != &app) command.add_flag("--json", flags->json, "Print JSON");
    command.final_callback([&sources, &chosen, flags, run] {
      chosen = [&sources, flags, run] {
        AdminClient client(sources);
        return run(client, *flags);
      };
    });
    return command;
  };

  CLI::App& keys = *app.add_subcommand("keys", "Find operations and settle doubts")->require_subcommand(1);
  add_list_flags(add(keys, "list", "List operations", list_keys), *flags);
  CLI::App& show = add(keys, "show", "Show an operation, with its history", show_key);
  show.add_option("ID", flags->id, kIdHelp)->required()->type_name("");
  add_resolve_flags(*add(keys, "resolve", "Settle a doubt, or many", resolve_one_or_many).footer(kVerdictNotes),
                    *flags);
  CLI::App& forget = add(keys, "forget", "Delete a result, so that its key can run again", forget_key);
  forget.add_option("ID", flags->id, kIdHelp)->required()->type_name("");
  add_change_flags(forget, *flags);
  keys.footer(kKeysNotes);

  add(app, "console", "Print a link that opens the web console", print_console_link)
      .add_flag("--token", flags->only_token, "Print only the admin token");
}

}  // namespace semel::cli
