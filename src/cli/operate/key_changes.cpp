#include <iostream>

#include <fmt/core.h>

#include "admin/verdict.hpp"
#include "cli/operate/given_response.hpp"
#include "cli/operate/key_views.hpp"
#include "cli/operate/keys.hpp"
#include "cli/operate/terminal.hpp"

namespace semel::cli {
namespace {

namespace json = boost::json;

json::object fetch_key_in(std::string_view state, AdminClient& client, const KeyFlags& flags) {
  json::object record = fetch_key(client, flags.id);
  if (text_of(record, "state") != state) {
    throw Stop(fmt::format("nothing was changed: its state is {}, and not {}", text_of(record, "state"), state),
               kNotDone);
  }
  if (flags.attempt && !iequals(*flags.attempt, text_of(record, "attempt"))) {
    throw Stop("nothing was changed: it is at another attempt, " + text_of(record, "attempt"), kNotDone);
  }
  return record;
}

/// The change names the attempt that was shown, so it fails if another has begun while the question stood.
void change_key(AdminClient& client, const KeyFlags& flags, const json::object& record, std::string_view verb,
                json::object change, std::string_view question, std::string_view success) {
  if (!flags.yes) {
    std::cerr << describe_key(record) << '\n';
    confirm(question);
  }
  change["attempt"] = record.at("attempt");
  change["note"] = flags.note;
  const json::object changed = client.post(fmt::format("/api/keys/{}/{}", text_of(record, "id"), verb), change);
  print_out((flags.json ? json_line(changed) : std::string(success)) + '\n');
}

}  // namespace

int resolve_key(AdminClient& client, const KeyFlags& flags) {
  json::object verdict{{"outcome", flags.done ? "done" : "not_done"}};
  if (flags.done) verdict["response"] = given_response(flags.status, flags.body_file, flags.headers);
  admin::Verdict read;
  if (const std::string mistake = admin::read_verdict(verdict, read); !mistake.empty())
    throw Stop(mistake, kUsageError);

  const json::object record = fetch_key_in("in-doubt", client, flags);
  const json::object* job = record.at("job").if_object();
  if (job != nullptr && job->at("saga").is_string()) {
    throw Stop("nothing was changed: it is a saga that needs attention. Use `semel jobs`", kNotDone);
  }
  const std::string_view if_not_done = job != nullptr ? "A worker sends the request again." : "The next retry runs.";
  const json::value& first_attempt = record.at("history").at(0).at("attempt");
  // A script that runs again must not settle an attempt that nobody has looked at.
  if (flags.yes && !flags.attempt && first_attempt != record.at("attempt")) {
    throw Stop(fmt::format("nothing was changed: this key has had more than one attempt. If the verdict is about the "
                           "one that started at {}, add --attempt {}",
                           text_of(record, "started_at"), text_of(record, "attempt")),
               kNotDone);
  }
  const std::string effect = flags.done ? fmt::format("Retries get {}, with a body of {}.", flags.status,
                                                      count_of(read.resolution.body.size(), "byte"))
                                        : std::string(if_not_done);
  const std::string_view outcome = flags.done ? "done" : "not done";
  change_key(client, flags, record, "resolve", verdict, fmt::format("Resolve this attempt as {}? {}", outcome, effect),
             fmt::format("Resolved as {}. {}", outcome, effect));
  return 0;
}

int forget_key(AdminClient& client, const KeyFlags& flags) {
  change_key(client, flags, fetch_key_in("done", client, flags), "forget", {},
             "Forget this result? A retry will then run the request a second time.",
             "Forgotten. Its key can run again.");
  return 0;
}

}  // namespace semel::cli
