// One whole request and its whole answer, for the small calls that Semel makes on its own behalf.
#pragma once

#include "http/client.hpp"
#include "http/url.hpp"

namespace semel::http {

/// It points into text that must outlive the call.
struct Ask {
  std::string_view method = "GET";
  /// Written as they are, after `Host`. The framing is added.
  std::vector<Header> headers{};
  std::string_view body{};
  size_t max_response_bytes = 1 * kMiB;
  /// A larger body is then read and dropped, and is no failure.
  bool drop_large_body = false;
  /// `headers` are all that there are, `Host` too.
  bool verbatim = false;
  /// If set, is asked right before the first byte goes out.
  std::function<bool()> may_send{};
};

struct Fetched {
  /// 0 if there is no whole answer.
  int status = 0;
  std::string body{};
  /// Why there is no whole answer. It never quotes the server.
  std::string failure{};
  /// Whether the kernel accepted any byte. If not, the server cannot have seen the request.
  bool sent = false;
  bool too_large = false;
  /// The end-to-end ones.
  std::vector<std::pair<std::string, std::string>> headers{};
};

/// `client` must be one for the URL's server. Interim answers are skipped, no redirect is followed, and nothing is
/// ever sent again.
net::Task<Fetched> fetch(Client& client, const Url& url, Ask ask, net::Deadline deadline);

/// How long a `Retry-After` says to wait. A value that cannot be read says no time at all.
Duration read_retry_after(std::string_view value, Time now);

}  // namespace semel::http
