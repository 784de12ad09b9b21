#pragma once

#include <boost/json/value.hpp>

#include "admin/token_file.hpp"
#include "config/settings.hpp"
#include "http/client.hpp"
#include "net/loop.hpp"

namespace semel::cli {

/// Calls a gateway's admin API, and waits. Every failure is thrown as a `Stop`.
class AdminClient : Pinned {
 public:
  /// Finds the gateway by the flag `admin` or by SEMEL_ADMIN, and its token in SEMEL_ADMIN_TOKEN or on file.
  explicit AdminClient(const config::Sources& sources);

  boost::json::object get(const std::string& path, const config::Strings& query = {});
  boost::json::object post(const std::string& path, const boost::json::object& body);

  [[nodiscard]] const admin::Access& access() const { return access_; }

 private:
  boost::json::object call(std::string_view method, const std::string& target, std::string_view body);

  admin::Access access_;
  net::Loop loop_;
  http::Client client_{access_.server, std::nullopt};
};

/// For a query or a fragment.
std::string percent_encoded(std::string_view text);

/// A member as text, which is empty for a null or for none.
std::string text_of(const boost::json::object& object, std::string_view name);

/// One line, safe for a terminal.
std::string json_line(const boost::json::value& value);

}  // namespace semel::cli
