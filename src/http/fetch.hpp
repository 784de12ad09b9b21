// One whole request and its whole answer, for the small calls that Semel makes on its own behalf.
#pragma once

#include "http/client.hpp"

namespace semel::http {

struct Url {
  net::HostPort server;
  bool tls = false;
  /// The path and query, escaped.
  std::string target = "/";

  /// For messages. It leaves out the query, which may hold a secret.
  [[nodiscard]] std::string name() const;
  bool operator==(const Url&) const = default;
};

/// It points into text that must outlive the call.
struct Ask {
  std::string_view method = "GET";
  /// Written as they are, after `Host`. The framing is added.
  std::vector<Header> headers{};
  std::string_view body{};
  size_t max_response_bytes = 1 * kMiB;
};

struct Fetched {
  /// 0 if there is no whole answer.
  int status = 0;
  std::string body{};
  /// Why there is no whole answer. It never quotes the server.
  std::string failure{};
};

/// `client` must be one for the URL's server. Interim answers are skipped, no redirect is followed, and nothing is
/// ever sent again.
net::Task<Fetched> fetch(Client& client, const Url& url, Ask ask, net::Deadline deadline);

}  // namespace semel::http
