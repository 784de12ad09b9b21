#include "service.hpp"

#include <httplib.h>
#include <libpq-fe.h>

namespace service {

std::string setting(const Settings& settings, const std::string& name, const std::string& otherwise) {
  const auto found = settings.find(name);
  return found == settings.end() ? otherwise : found->second;
}

Job::Job(const Settings& settings, const semel::Guard& shared) : settings_(settings), guard_(shared) {
  if (!settings.contains("transaction")) return;
  connection_ = {PQconnectdb(setting(settings, "transaction").c_str()), PQfinish};
  const auto isolation = static_cast<semel::Isolation>(std::stoi(setting(settings, "isolation", "0")));
  guard_ = semel::in_transaction(shared, connection_.get(), isolation);
}

semel::Response Job::run(const std::string& key, const std::string& body, const std::string& attempt) const {
  if (const std::string sql = setting(settings_, "sql"); !sql.empty()) {
    const char* parameter = key.c_str();
    PQclear(PQexecParams(connection_.get(), sql.c_str(), 1, nullptr, &parameter, nullptr, nullptr, 0));
  }
  httplib::Client api(setting(settings_, "upstream"));
  api.set_decompress(false);
  api.set_tcp_nodelay(true);
  api.set_read_timeout(std::chrono::minutes(1));
  const httplib::Result reply =
      api.Post("/", {{"Idempotency-Key", key}, {"Idempotency-Attempt", attempt}}, body, "application/json");
  if (!reply || reply->get_header_value("X-Throw") == "error") throw std::runtime_error("the handler failed");
  if (reply->get_header_value("X-Throw") == "declined") throw semel::Declined("no funds", 402);
  if (reply->has_header("X-Sql")) PQclear(PQexec(connection_.get(), reply->get_header_value("X-Sql").c_str()));

  semel::Response response{reply->status, {}, reply->body};
  for (const auto& [name, value] : reply->headers) {
    if (name != "Content-Length") response.headers.emplace_back(name, value);
  }
  return response;
}

}  // namespace service
