// The `semel jobs` commands. Each returns the exit status, or throws.
#pragma once

#include "config/settings.hpp"

namespace semel::cli {

class AdminClient;

/// What the command line said. docs/jobs.md describes each member.
struct JobFlags {
  config::Strings filters;
  std::string id;
  bool json = false;
  bool yes = false;
  bool not_done = false;
  int status = 200;
  std::optional<std::string> body_file;
  std::vector<std::string> headers;
  std::optional<std::string> stoppage;
  std::string note;
};

int list_jobs(AdminClient& client, const JobFlags& flags);
int show_job(AdminClient& client, const JobFlags& flags);
int retry_job(AdminClient& client, const JobFlags& flags);
int compensate_job(AdminClient& client, const JobFlags& flags);
int resolve_job(AdminClient& client, const JobFlags& flags);

}  // namespace semel::cli
