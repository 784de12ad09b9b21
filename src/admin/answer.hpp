#pragma once

#include <string>
#include <vector>

#include <boost/json/fwd.hpp>

#include "base/header.hpp"

namespace semel::admin {

/// A whole answer of the admin listener. Its views are of text that lasts.
struct Answer {
  int status = 200;
  std::string_view content_type = "text/plain; charset=utf-8";
  std::string body{};
  /// Besides `Content-Type`, and those that keep every answer out of caches and other sites' pages.
  std::vector<Header> headers{};
};

/// Bytes that are not UTF-8 become U+FFFD, so that no user's text can make the answer unreadable.
Answer json_answer(const boost::json::value& value);

/// An error as in RFC 9457. Its `code` follows from the status.
Answer problem(int status, std::string_view detail);

}  // namespace semel::admin
