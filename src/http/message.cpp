#include "http/message.hpp"

#include <array>

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>

namespace semel::http {
namespace {

namespace beast = boost::beast;
using Field = beast::http::field;

constexpr Error malformed(std::string_view cause) { return {Fault::malformed, cause}; }

std::string_view describe(const beast::error_code& error) {
  using enum beast::http::error;
  if (error == bad_method || error == bad_target) return "the first line is not valid";
  if (error == bad_version) return "the version is not HTTP/1.1 or HTTP/1.0";
  if (error == bad_status || error == bad_reason) return "the status line is not valid";
  if (error == bad_field) return "a header name is not valid";
  if (error == bad_content_length || error == multiple_content_length || error == bad_transfer_encoding) {
    return "Content-Length or Transfer-Encoding is not valid, or they disagree";
  }
  return "a header value is not valid";
}

bool is_about_the_hop(Field field) {
  switch (field) {
    case Field::connection:
    case Field::content_length:
    case Field::expect:
    case Field::host:
    case Field::keep_alive:
    case Field::proxy_authenticate:
    case Field::proxy_authorization:
    case Field::proxy_connection:
    case Field::te:
    case Field::trailer:
    case Field::transfer_encoding:
    case Field::upgrade: return true;
    default: return false;
  }
}

/// Beast checks the grammar of a head. Bodies are left to `BodyDecoder`, which is stricter.
template <class Message, bool kIsRequest = std::is_same_v<Message, Request>>
class HeadParser final : public beast::http::basic_parser<kIsRequest> {
 public:
  explicit HeadParser(Message& message) : message_(message) {}

  Error parse() {
    message_.headers.clear();
    message_.end_to_end.clear();
    this->header_limit(2 * kMaxHeadBytes);
    this->body_limit(boost::none);
    beast::error_code error;
    this->put(boost::asio::buffer(message_.text), error);
    if (error) return malformed(describe(error));

    message_.content_length.reset();
    if (const auto length = this->content_length()) message_.content_length = *length;
    if (transfer_encodings > 0 && (!only_chunked_ || message_.content_length || message_.http_1_0)) {
      return malformed("Transfer-Encoding must be just \"chunked\", in HTTP/1.1 and without Content-Length");
    }
    apply_connection_options();
    return {};
  }

  int transfer_encodings = 0;
  int hosts = 0;
  std::string_view host;
  std::string_view expectation;
  std::string_view upgrade;

 private:
  using View = beast::string_view;
  using Code = beast::error_code;

  void apply_connection_options() {
    message_.keep_alive = !message_.http_1_0;
    if (!has_connection_) return;
    bool close = false;
    std::vector<std::string> hop_by_hop;
    for_each_item(message_.headers, "Connection", [&](std::string_view option) {
      if (iequals(option, "close")) {
        close = true;
      } else if (iequals(option, "keep-alive")) {
        message_.keep_alive = true;
      } else {
        hop_by_hop.push_back(lower(option));
      }
    });
    message_.keep_alive = message_.keep_alive && !close;
    if (hop_by_hop.empty()) return;
    std::ranges::sort(hop_by_hop);
    std::erase_if(message_.end_to_end,
                  [&](const Header& header) { return std::ranges::binary_search(hop_by_hop, lower(header.name)); });
  }

  void on_request_impl(beast::http::verb /*verb*/, View method, View target, int version, Code& /*error*/) override {
    message_.http_1_0 = version == 10;
    if constexpr (kIsRequest) {
      message_.method = method;
      message_.target = target;
    }
  }

  void on_response_impl(int status, View reason, int version, Code& /*error*/) override {
    message_.http_1_0 = version == 10;
    if constexpr (!kIsRequest) {
      message_.status = status;
      message_.reason = reason;
    }
  }

  void on_field_impl(Field field, View name, View value, Code& /*error*/) override {
    message_.headers.push_back({name, value});
    switch (field) {
      case Field::transfer_encoding: only_chunked_ = ++transfer_encodings == 1 && iequals(value, "chunked"); break;
      case Field::host:
        ++hosts;
        host = value;
        break;
      case Field::expect: expectation = value; break;
      case Field::upgrade: upgrade = value; break;
      case Field::connection: has_connection_ = true; break;
      default: break;
    }
    if (!is_about_the_hop(field)) message_.end_to_end.push_back({name, value});
  }

  // NOLINTBEGIN(readability-named-parameter)
  void on_header_impl(Code&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&, Code&) override {}
  size_t on_body_impl(View, Code&) override { return 0; }
  void on_chunk_header_impl(uint64_t, View, Code&) override {}
  size_t on_chunk_body_impl(uint64_t, View, Code&) override { return 0; }
  void on_trailer_field_impl(Field, View, View, Code&) {}  // Required from Boost 1.90.
  void on_finish_impl(Code&) override {}
  // NOLINTEND(readability-named-parameter)

  Message& message_;
  bool only_chunked_ = false;
  bool has_connection_ = false;
};

bool is_authority(std::string_view text) {
  constexpr std::string_view kMarks = ".:-_[]~%!$&'()*+,;=";
  return std::ranges::all_of(
      text, [&](char c) { return is_letter(c) || is_digit(c) || kMarks.find(c) != std::string_view::npos; });
}

/// Turns `http://host/path` into a host and a path, so that this form cannot dodge a route.
bool split_absolute_target(Request& request) {
  if (!istarts_with(request.target, "http://") && !istarts_with(request.target, "https://")) return false;
  const size_t host_at = request.target.find("//") + 2;
  const size_t path_at = std::min(request.target.find_first_of("/?", host_at), request.target.size());
  request.host = request.target.substr(host_at, path_at - host_at);
  if (before(*request.host, ':').empty()) return false;
  if (request.target.substr(path_at).starts_with('/')) {
    request.target.remove_prefix(path_at);
    return true;
  }
  // An empty path is "/". Moving the host to the left makes room for it.
  char* const host = request.text.data() + (request.host->data() - request.text.data());
  *std::ranges::copy(*request.host, host - 1).out = '/';
  request.host = std::string_view(host - 1, request.host->size());
  request.target.remove_prefix(path_at - 1);
  return true;
}

}  // namespace

Error parse_request(Request& request) {
  HeadParser<Request> parser(request);
  if (const Error error = parser.parse()) return error;

  if (parser.hosts > 1 || (parser.hosts == 0 && !request.http_1_0)) return malformed("there must be one Host header");
  request.host = parser.hosts == 1 ? std::optional(parser.host) : std::nullopt;
  const bool usable_target = request.target.starts_with('/') ||
                             (request.target == "*" && request.method == "OPTIONS") || split_absolute_target(request);
  if (!usable_target || request.method == "CONNECT" || request.target.find('#') != std::string_view::npos) {
    return malformed("the target is not a path with an optional query");
  }
  if (request.host && !is_authority(*request.host)) return malformed("the host is not valid");

  request.framing = request.content_length ? Framing::length : Framing::no_body;
  if (parser.transfer_encodings > 0) request.framing = Framing::chunked;
  const bool has_body = request.framing == Framing::chunked || request.content_length > 0;
  request.expects_continue = has_body && !request.http_1_0 && iequals(parser.expectation, "100-continue");
  // No other protocol is let through: h2c, for one, would carry requests past the guard.
  request.wants_websocket = iequals(parser.upgrade, "websocket") && request.method == "GET" && !has_body &&
                            !request.http_1_0 && has_item(request.headers, "Connection", "upgrade");
  return {};
}

Error parse_response(Response& response, bool answers_head) {
  // Some servers leave out the space before an empty reason, and every client lets them.
  constexpr size_t kStatusEnd = std::string_view("HTTP/1.1 200").size();
  if (response.text.size() > kStatusEnd && response.text[kStatusEnd] == '\r') response.text.insert(kStatusEnd, 1, ' ');

  HeadParser<Response> parser(response);
  if (const Error error = parser.parse()) return error;
  if (response.status < 100) return malformed("the status line is not valid");

  if (answers_head || !status_has_body(response.status)) {
    response.framing = Framing::no_body;
  } else if (parser.transfer_encodings > 0) {
    response.framing = Framing::chunked;
  } else {
    response.framing = response.content_length ? Framing::length : Framing::until_close;
  }
  return {};
}

bool is_hop_by_hop(std::string_view name) { return is_about_the_hop(beast::http::string_to_field(name)); }

bool is_header_value(std::string_view text) {
  return std::ranges::all_of(
      text, [](char c) { return is_printable(c) || c == '\t' || static_cast<unsigned char>(c) >= 0x80; });
}

std::string_view reason_phrase(int status) { return obsolete_reason(beast::http::int_to_status(status)); }

}  // namespace semel::http
