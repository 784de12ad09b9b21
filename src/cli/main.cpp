#include <csignal>
#include <iostream>

#include <CLI/CLI.hpp>
#include <unistd.h>

#include "cli/commands.hpp"
#include "cli/job_flags.hpp"
#include "cli/key_flags.hpp"
#include "cli/operate/terminal.hpp"

namespace {

namespace config = semel::config;

using semel::cli::kUsageError;

constexpr const char* kAbout =
    "Semel makes HTTP retries safe. Put it in front of an API: a request with an\n"
    "Idempotency-Key runs at most once, and its retries get the same answer.\n";

constexpr const char* kExamples = R"(Examples:
  semel serve --upstream http://127.0.0.1:3000
  semel check semel.toml && semel serve --config semel.toml
  semel keys list --state in-doubt

Run `semel COMMAND --help` for a command's flags.)";

constexpr const char* kServeNotes = R"(Flags beat SEMEL_* variables (SEMEL_UPSTREAM, SEMEL_CONFIG and so on), which beat
the file. SIGHUP reloads routes and certificates. SIGTERM and Ctrl-C let running
requests finish, and then stop.)";

constexpr const char* kWorkerNotes = R"(Any number of workers can share a PostgreSQL store. A worker opens no port
unless --admin is given.)";

struct Flag {
  const char* setting;
  const char* value;
  const char* help;
};

constexpr auto kFlags = std::to_array<Flag>({
    {"upstream", "URL", "The API to guard, such as http://127.0.0.1:3000"},
    {"listen", "ADDR", "Where clients connect (default 127.0.0.1:8080)"},
    {"admin", "ADDR", "For health checks, metrics and operators (default 127.0.0.1:8081)"},
    {"store", "STORE", "A directory (default ./semel-data), redis://... or postgres://..."},
    {"threads", "N", "Event loops (default one for each core)"},
    {"log.format", "FORMAT", "text (default) or json"},
    {"log.level", "LEVEL", "debug, info (default), warn or error"},
});

config::Strings read_environment() {
  config::Strings variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    std::string_view value = *entry;
    const std::string_view name = semel::cut(value, '=');
    variables.emplace(name, value);
  }
  return variables;
}

void add_flags(CLI::App& command, config::Sources& sources) {
  for (const Flag& flag : kFlags) {
    const auto remember = [&sources, flag](const std::string& value) { sources.flags[flag.setting] = value; };
    command.add_option_function<std::string>(config::flag_for(flag.setting), remember, flag.help)
        ->type_name(flag.value);
  }
}

int run(int argc, char** argv) {
  config::Sources sources{.flags = {}, .environment = read_environment(), .file = ""};
  CLI::App app(kAbout, "semel");
  app.get_formatter()->column_width(24);
  app.set_version_flag("--version", "semel " SEMEL_VERSION, "Print the version and exit");
  app.require_subcommand(0, 1);

  CLI::App& serve = *app.add_subcommand("serve", "Run the gateway in front of an API")->footer(kServeNotes);
  add_flags(serve, sources);
  serve.add_option("--config", sources.file, "A settings file in TOML")->type_name("FILE");

  CLI::App& worker = *app.add_subcommand("worker", "Run accepted jobs, and serve no requests")->footer(kWorkerNotes);
  add_flags(worker, sources);
  worker.add_option("--config", sources.file, "The gateway's settings file")->type_name("FILE");

  CLI::App& check = *app.add_subcommand("check", "Read a settings file as `serve` would, and report its mistakes");
  check.add_option("FILE", sources.file, "The settings file")->required()->type_name("");
  add_flags(check, sources);

  CLI::App& migrate = *app.add_subcommand("migrate", "Create or update Semel's tables in PostgreSQL");
  const auto remember_store = [&sources](const std::string& url) { sources.flags["store"] = url; };
  migrate
      .add_option_function<std::string>("--store", remember_store, "postgres://..., as a role that may create tables")
      ->type_name("URL");
  const auto remember_audit = [&sources](const std::string& url) { sources.flags["audit"] = url; };
  migrate.add_option_function<std::string>("--audit", remember_audit, "The same, for the audit trail")
      ->type_name("URL");
  migrate.add_option("--config", sources.file, "A settings file; all that it keeps in PostgreSQL is migrated")
      ->type_name("FILE");

  std::function<int()> chosen;
  semel::cli::add_key_commands(app, sources, chosen);
  semel::cli::add_job_commands(app, sources, chosen);
  app.footer(kExamples);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageError;
  }
  if (chosen) return chosen();
  if (check.parsed()) return semel::cli::check(sources);
  if (!serve.parsed() && !worker.parsed() && !migrate.parsed()) {
    std::cerr << app.help();
    return kUsageError;
  }
  if (sources.file.empty()) sources.file = sources.environment["SEMEL_CONFIG"];
  if (worker.parsed()) return semel::cli::work(sources);
  return migrate.parsed() ? semel::cli::migrate(sources) : semel::cli::serve(sources);
}

}  // namespace

int main(int argc, char** argv) {
  // A closed socket and a file at its size limit are errors to handle, and no reason to die.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return run(argc, argv);
  } catch (const semel::cli::Stop& stop) {
    if (*stop.what() != '\0') semel::cli::remark(std::string("semel: ") + stop.what());
    return stop.status;
  } catch (const config::Invalid& mistakes) {
    std::cerr << mistakes.what() << '\n';
  } catch (const std::exception& error) {
    std::cerr << "semel: " << error.what() << '\n';
  }
  return 1;
}
