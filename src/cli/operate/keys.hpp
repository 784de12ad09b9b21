// The `semel keys` commands. Each returns the exit status, or throws.
#pragma once

#include "config/settings.hpp"

namespace semel::cli {

class AdminClient;

/// What the command line said. docs/admin.md describes each member.
struct KeyFlags {
  config::Strings filters;
  std::string id;
  bool json = false;
  bool yes = false;
  bool done = false;
  bool not_done = false;
  int status = 0;
  std::optional<std::string> body_file;
  std::vector<std::string> headers;
  std::optional<std::string> attempt;
  std::string note;
  std::string verdict_file;
  bool dry_run = false;
  bool only_token = false;
};

int list_keys(AdminClient& client, const KeyFlags& flags);
int show_key(AdminClient& client, const KeyFlags& flags);
int resolve_key(AdminClient& client, const KeyFlags& flags);
int resolve_keys(AdminClient& client, const KeyFlags& flags);
int forget_key(AdminClient& client, const KeyFlags& flags);
int print_console_link(AdminClient& client, const KeyFlags& flags);

}  // namespace semel::cli
