// A service that guards itself, for the end-to-end tests. Its handler asks their scripted API what to do.
#pragma once

#include <map>

#include "semel/postgres.hpp"

namespace service {

/// `name=value` on the command line. Durations are in milliseconds.
using Settings = std::map<std::string, std::string>;

std::string setting(const Settings& settings, const std::string& name, const std::string& otherwise = "");

/// One request's handler.
class Job {
 public:
  /// With `transaction=URL`, it has a connection of its own.
  Job(const Settings& settings, const semel::Guard& shared);

  [[nodiscard]] const semel::Guard& guard() const { return guard_; }

  /// Runs `sql=` with the key as $1, calls the API, and answers as that does. The API can have it run more SQL with
  /// `X-Sql`, and throw with `X-Throw: declined` or `error`. Failed SQL is ignored, as by a careless handler.
  [[nodiscard]] semel::Response run(const std::string& key, const std::string& body, const std::string& attempt) const;

 private:
  const Settings& settings_;
  std::shared_ptr<pg_conn> connection_;
  semel::Guard guard_;
};

// These return after SIGTERM.
void serve_on_httplib(const Settings& settings, const semel::Guard& guard);
void serve_on_beast(const Settings& settings, const semel::Guard& guard);

void wait_for_sigterm();

}  // namespace service
