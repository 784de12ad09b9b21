#include "cli/operate/jobs.hpp"

#include <iostream>

#include <fmt/core.h>

#include "admin/verdict.hpp"
#include "cli/operate/given_response.hpp"
#include "cli/operate/listing.hpp"
#include "cli/operate/terminal.hpp"

namespace semel::cli {
namespace {

namespace json = boost::json;

json::object fetch_job(AdminClient& client, const std::string& id_or_prefix) {
  return client.get("/api/jobs/" + complete_id(client, "/api/jobs", id_or_prefix));
}

std::string describe_steps(const json::array& steps) {
  Table table;
  table.add({"STEP", "CALL", "STATE", "TRIES", "BEGAN", "LAST HEARD", "STATUS", "CAUSE"});
  for (const json::value& step : steps) {
    for (const std::string direction : {"action", "compensation"}) {
      const json::object& call = step.at(direction).as_object();
      if (direction == "compensation" && call.at("state") == "pending") continue;
      table.add({text_of(step.as_object(), "name"), direction, text_of(call, "state"), text_of(call, "tries"),
                 text_of(call, "began_at"), text_of(call, "heard_at"), text_of(call, "status"),
                 text_of(call, "cause")});
    }
  }
  return table.take_text();
}

std::string describe_interventions(const json::array& interventions) {
  if (interventions.empty()) return "";
  Table table;
  table.add({"WHEN", "INTERVENTION", "STEP", "NOTE"});
  for (const json::value& each : interventions) {
    const json::object& one = each.as_object();
    table.add({text_of(one, "at"), text_of(one, "verb"), text_of(one, "step"), text_of(one, "note")});
  }
  return '\n' + table.take_text();
}

std::string describe_job(const json::object& job) {
  using Line = std::pair<const char*, const char*>;
  Table facts;
  for (const auto& [title, member] :
       {Line{"Id", "id"}, Line{"Key", "key"}, Line{"Status", "status"}, Line{"Method", "method"}, Line{"Path", "path"},
        Line{"Route", "route"}, Line{"Saga", "saga"}, Line{"Response", "response_status"},
        Line{"Accepted", "started_at"}, Line{"Updated", "updated_at"}, Line{"Expires", "expires_at"},
        Line{"Trace id", "trace_id"}, Line{"Store", "store"}}) {
    facts.add({title, text_of(job, member)});
  }
  if (const json::object* stoppage = job.at("stoppage").if_object()) facts.add({"Stoppage", text_of(*stoppage, "id")});
  return facts.take_text() + '\n' + describe_steps(job.at("steps").as_array()) +
         describe_interventions(job.at("interventions").as_array());
}

/// The order names the stoppage that was shown, so it fails if the job has moved while the question stood.
int give_order(AdminClient& client, const JobFlags& flags, const std::string& verb, json::object order,
               const std::string& question) {
  const json::object job = fetch_job(client, flags.id);
  const json::object* stoppage = job.at("stoppage").if_object();
  if (stoppage == nullptr) {
    throw Stop(fmt::format("nothing was changed: it is {}, and does not need attention", text_of(job, "status")),
               kNotDone);
  }
  if (flags.stoppage && *flags.stoppage != text_of(*stoppage, "id")) {
    throw Stop("nothing was changed: it is at another stoppage, " + text_of(*stoppage, "id"), kNotDone);
  }
  if (job.at("saga").is_string() && flags.status / 100 != 2) {
    throw Stop("--status must be 2xx for a saga's step. If it failed, use `semel jobs compensate`", kUsageError);
  }
  std::string effects;
  for (const json::value& sentence :
       stoppage->at("effects").at(verb + (flags.not_done ? "_not_done" : "")).as_array()) {
    effects += printable(sentence.as_string()) + '\n';
  }
  if (!flags.yes) {
    std::cerr << describe_job(job) << '\n' << effects;
    confirm(question);
  }
  order["stoppage"] = stoppage->at("id");
  order["note"] = flags.note;
  const json::object changed = client.post(fmt::format("/api/jobs/{}/{}", text_of(job, "id"), verb), order);
  print_out(flags.json ? json_line(changed) + '\n'
                       : fmt::format("{}The job is now {}.\n", flags.yes ? effects : "",
                                     printable(text_of(changed, "status"))));
  return 0;
}

}  // namespace

int list_jobs(AdminClient& client, const JobFlags& flags) {
  if (flags.json) {
    print_json_array(client, "/api/jobs", flags.filters);
    return 0;
  }
  // The ids of one key's operations begin alike.
  const bool whole_ids = flags.filters.contains("key");
  const auto cells = [whole_ids](const json::object& job) {
    const std::string id = text_of(job, "id");
    return Table::Row{whole_ids ? id : short_id(id),
                      text_of(job, "status"),
                      (job.at("direction") == "compensation" ? "undo " : "") + text_of(job, "step"),
                      short_time(text_of(job, "started_at")),
                      text_of(job, "key"),
                      text_of(job, "method") + ' ' + text_of(job, "path")};
  };
  print_table(client, "/api/jobs", flags.filters, {{"ID", "STATUS", "STEP", "ACCEPTED", "KEY", "REQUEST"}, cells});
  return 0;
}

int show_job(AdminClient& client, const JobFlags& flags) {
  const json::object job = fetch_job(client, flags.id);
  print_out(flags.json ? json_line(job) + '\n' : describe_job(job));
  return 0;
}

int retry_job(AdminClient& client, const JobFlags& flags) {
  return give_order(client, flags, "retry", {{"not_done", flags.not_done}}, "Retry this job?");
}

int compensate_job(AdminClient& client, const JobFlags& flags) {
  return give_order(client, flags, "compensate", {{"not_done", flags.not_done}}, "Compensate this job?");
}

int resolve_job(AdminClient& client, const JobFlags& flags) {
  json::object order;
  order["response"] = given_response(flags.status, flags.body_file, flags.headers);
  core::Resolution read;
  const std::string mistake = admin::read_response(order["response"], read);
  if (!mistake.empty()) throw Stop(mistake, kUsageError);
  return give_order(client, flags, "resolve", std::move(order),
                    fmt::format("Resolve this call as done, with status {} and a body of {}?", flags.status,
                                count_of(read.body.size(), "byte")));
}

}  // namespace semel::cli
