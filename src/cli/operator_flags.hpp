// What the command lines of `semel keys` and `semel jobs` share.
#pragma once

#include <functional>

#include <CLI/CLI.hpp>

#include "cli/operate/admin_client.hpp"

namespace semel::cli {

inline constexpr const char* kIdHelp = "The operation's id, or its first digits";

/// Makes commands that call the admin API. If the command line names one, parsing sets `chosen` to run it.
template <class Flags>
struct OperatorCommands {
  config::Sources& sources;
  std::function<int()>& chosen;
  std::shared_ptr<Flags> flags = std::make_shared<Flags>();

  CLI::App& add(CLI::App& parent, const char* name, const char* help, int (*run)(AdminClient&, const Flags&)) const {
    CLI::App& command = *parent.add_subcommand(name, help)->footer("");
    const auto remember = [&given = sources.flags](const std::string& address) { given["admin"] = address; };
    command.add_option_function<std::string>("--admin", remember, "The admin listener (default 127.0.0.1:8081)")
        ->type_name("ADDR");
    if (parent.get_parent() != nullptr) command.add_flag("--json", flags->json, "Print JSON");
    command.final_callback([own = *this, run] {
      own.chosen = [own, run] {
        AdminClient client(own.sources);
        return run(client, *own.flags);
      };
    });
    return command;
  }
};

inline void add_filter(CLI::App& list, config::Strings& filters, const std::string& name, const char* value,
                       const char* help) {
  const auto remember = [&filters, name](const std::string& given) { filters[name] = given; };
  list.add_option_function<std::string>("--" + name, remember, help)->type_name(value);
}

inline void add_common_filters(CLI::App& list, config::Strings& filters) {
  add_filter(list, filters, "key", "KEY", "The idempotency key, in any spelling");
  add_filter(list, filters, "route", "ROUTE", "A route's path as in the settings, or default");
  add_filter(list, filters, "since", "T", "Started since a time (RFC 3339), a date, or an age such as 2h");
  add_filter(list, filters, "until", "T", "Started until then");
}

void add_note_and_yes(CLI::App& command, auto& flags) {
  command.add_option("--note", flags.note, "Why, for the history and the audit trail")->type_name("TEXT");
  command.add_flag("-y,--yes", flags.yes, "Do not ask");
}

void add_body_and_headers(CLI::App& resolve, auto& flags, CLI::Option* done) {
  resolve.add_option("--body", flags.body_file, "Its body")->type_name("FILE")->needs(done);
  resolve.add_option("--header", flags.headers, "One of its headers")
      ->type_name("'NAME: VALUE'")
      ->allow_extra_args(false)
      ->needs(done);
}

}  // namespace semel::cli
