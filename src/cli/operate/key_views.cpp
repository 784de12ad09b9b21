#include "cli/operate/key_views.hpp"

#include <fmt/core.h>

#include "cli/operate/keys.hpp"
#include "cli/operate/terminal.hpp"

namespace semel::cli {
namespace {

namespace json = boost::json;

std::string request_of(const json::object& record) { return text_of(record, "method") + ' ' + text_of(record, "path"); }

std::string describe_history(const json::array& history) {
  Table table;
  table.add({"WHEN", "WHAT", "BY", "ATTEMPT", "STATUS", "REMARK"});
  for (const json::value& each : history) {
    const json::object& note = each.as_object();
    const std::string times = text_of(note, "times");
    table.add({text_of(note, "at"), text_of(note, "what") + (times.empty() ? "" : " x" + times), text_of(note, "by"),
               text_of(note, "attempt"), text_of(note, "status"), text_of(note, "remark")});
  }
  return table.take_text();
}

std::string describe_response(const json::object& response) {
  std::string text = fmt::format("Stored response: {}\n", printable(text_of(response, "status")));
  for (const auto& [name, lines] : response.at("headers").as_object()) {
    for (const json::value& line : lines.as_array()) {
      text += fmt::format("  {}: {}\n", printable(name), printable(line.as_string()));
    }
  }
  const std::string size = printable(text_of(response, "size"));
  if (response.at("body").is_null()) return text + fmt::format("\n  ({} bytes that are not text)\n", size);
  std::string_view body = response.at("body").as_string();
  if (!body.empty()) text += '\n';
  // Indented, so that no line of it can pass for one of Semel's.
  while (!body.empty()) text += "  " + printable(cut(body, '\n')) + '\n';
  return response.at("truncated") == true ? text + fmt::format("  (cut: {} bytes in all)\n", size) : text;
}

}  // namespace

json::object fetch_key(AdminClient& client, const std::string& id_or_prefix) {
  return client.get("/api/keys/" + complete_id(client, "/api/keys", id_or_prefix));
}

std::string describe_key(const json::object& record) {
  using Line = std::pair<const char*, const char*>;
  Table facts;
  for (const auto& [title, member] :
       {Line{"Id", "id"}, Line{"Key", "key"}, Line{"State", "state"}, Line{"Method", "method"}, Line{"Path", "path"},
        Line{"Route", "route"}, Line{"Attempt", "attempt"}, Line{"API's status", "status"}, Line{"Cause", "cause"},
        Line{"Started", "started_at"}, Line{"Doubted", "doubted_at"}, Line{"Updated", "updated_at"},
        Line{"Expires", "expires_at"}, Line{"Trace id", "trace_id"}, Line{"Store", "store"}}) {
    facts.add({title, text_of(record, member)});
  }
  if (const json::object* job = record.at("job").if_object()) {
    facts.add({"Job", text_of(*job, "status") + "; `semel jobs show` has its steps"});
  }
  return facts.take_text() + '\n' + describe_history(record.at("history").as_array());
}

int list_keys(AdminClient& client, const KeyFlags& flags) {
  if (flags.json) {
    print_json_array(client, "/api/keys", flags.filters);
    return 0;
  }
  // The ids of one key's operations begin alike.
  const bool whole_ids = flags.filters.contains("key");
  const auto cells = [whole_ids](const json::object& record) {
    const std::string id = text_of(record, "id");
    return Table::Row{whole_ids ? id : short_id(id), text_of(record, "state"),
                      text_of(record, "status"),     short_time(text_of(record, "started_at")),
                      text_of(record, "key"),        request_of(record)};
  };
  print_table(client, "/api/keys", flags.filters, {{"ID", "STATE", "STATUS", "STARTED", "KEY", "REQUEST"}, cells});
  return 0;
}

int show_key(AdminClient& client, const KeyFlags& flags) {
  const json::object record = fetch_key(client, flags.id);
  print_out(flags.json ? json_line(record) + '\n' : describe_key(record));
  const json::object* response = record.at("response").if_object();
  if (!flags.json && response != nullptr) print_out('\n' + describe_response(*response));
  return 0;
}

int print_console_link(AdminClient& client, const KeyFlags& flags) {
  client.get("/api/info");
  const auto& [server, token] = client.access();
  print_out(flags.only_token ? token + '\n'
                             : fmt::format("http://{}/#token={}\n", server.text(), percent_encoded(token)));
  return 0;
}

}  // namespace semel::cli
