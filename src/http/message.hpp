#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/header.hpp"
#include "base/pinned.hpp"
#include "base/units.hpp"

namespace semel::http {

inline constexpr size_t kMaxHeadBytes = 64 * kKiB;
inline constexpr size_t kMaxHeaders = 200;

enum class Fault : uint8_t { none, closed, timed_out, malformed, head_too_large, overloaded };

/// Why a message could not be read. `cause` is fixed text that never quotes the peer.
struct Error {
  Fault fault = Fault::none;
  std::string_view cause{};

  explicit operator bool() const { return fault != Fault::none; }
};

/// How the end of a body is known.
enum class Framing : uint8_t { no_body, length, chunked, until_close };

/// What requests and responses share. Every view points into `text`.
struct Head : Pinned {
  Head() = default;

  std::string text;
  std::vector<Header> headers;
  /// `headers` without those that speak of this one connection, or of framing.
  std::vector<Header> end_to_end;
  Framing framing = Framing::no_body;
  /// Also set where it describes a body that is not sent, as in the answer to HEAD.
  std::optional<uint64_t> content_length;
  bool http_1_0 = false;
  bool keep_alive = false;
};

struct Request : Head {
  std::string_view method;
  /// The path and query as sent, or `*`.
  std::string_view target;
  /// Absent only in HTTP/1.0. It is not among `end_to_end`.
  std::optional<std::string_view> host;
  bool expects_continue = false;
  bool wants_websocket = false;

  [[nodiscard]] std::string_view path() const { return before(before(target, '?'), '#'); }
  [[nodiscard]] std::string_view query() const { return target.substr(std::min(path().size() + 1, target.size())); }
};

struct Response : Head {
  int status = 0;
  std::string_view reason;

  [[nodiscard]] bool interim() const { return status < 200; }
};

constexpr bool status_has_body(int status) { return status >= 200 && status != 204 && status != 304; }

/// These fill a message from its `text`, a whole head as `HeadScanner` found it. They refuse every framing that two
/// programs could read in two ways (RFC 9112, 6.3).
Error parse_request(Request& request);
Error parse_response(Response& response, bool answers_head);

/// Whether a header speaks of one connection, or of framing.
bool is_hop_by_hop(std::string_view name);

/// Whether text can be written as a header's value and stay one.
bool is_header_value(std::string_view text);

std::string_view reason_phrase(int status);

}  // namespace semel::http
