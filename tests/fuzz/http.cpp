// The input is all that one side of a connection sends: responses if it begins like one, and else requests.
#include <set>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <sys/socket.h>

#include "http/connection.hpp"
#include "net/loop.hpp"
#include "sample.hpp"
#include "targets.hpp"

namespace semel::fuzz {
namespace {

using http::Framing;
using OwnLines = std::vector<std::pair<std::string, std::string>>;

constexpr size_t kLongestInput = 32 * kKiB;
constexpr size_t kReadSize = 2 * kLongestInput;
constexpr size_t kMostCuts = 48;

/// What a proxy has to pass on.
struct Content {
  std::string method;
  std::string target;
  std::string host;
  int status = 0;
  std::string reason;
  OwnLines end_to_end;
  std::string body;

  bool operator==(const Content&) const = default;
};

struct Message {
  Content content;
  std::string head;
  OwnLines headers;
  Framing framing = Framing::no_body;

  bool operator==(const Message&) const = default;
};

/// The whole messages of a connection, and why no more followed.
struct Reading {
  std::vector<Message> messages;
  http::Fault end = http::Fault::none;

  bool operator==(const Reading&) const = default;
};

OwnLines own(Headers headers) {
  OwnLines lines;
  for (const Header& header : headers) lines.emplace_back(header.name, header.value);
  return lines;
}

/// Each read of such a socket gives just what one write sent.
std::pair<FileDescriptor, FileDescriptor> packet_pair() {
  std::array<int, 2> ends{};
  require(::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends.data()) == 0, "a socket pair can be made");
  return {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

net::Task<http::Error> read_message(http::Connection& connection, bool is_response, Message& message) {
  http::Request request;
  http::Response response;
  http::Head& head = is_response ? static_cast<http::Head&>(response) : request;
  http::Error error = co_await connection.read_head(head.text, net::kNever);
  message.head = head.text;
  if (!error) error = is_response ? parse_response(response, false) : parse_request(request);
  if (error) co_return error;

  message.content = {std::string(request.method),
                     std::string(request.target),
                     std::string(request.host.value_or("")),
                     response.status,
                     std::string(response.reason),
                     own(head.end_to_end),
                     ""};
  message.headers = own(head.headers);
  message.framing = head.framing;
  connection.expect_body(head.framing, head.content_length.value_or(0));
  while (true) {
    const http::Piece piece = co_await connection.read_body(net::kNever);
    message.content.body += piece.bytes;
    if (piece.last || piece.error) co_return piece.error;
  }
}

Reading read_all(std::string_view wire, bool is_response, std::set<size_t> cuts = {}) {
  auto [near, far] = packet_pair();
  cuts.insert(wire.size());
  cuts.erase(0);
  for (size_t from = 0; const size_t to : cuts) {
    require(::send(far.get(), &wire[from], to - from, 0) > 0, "the socket pair takes the input");
    from = to;
  }
  ::shutdown(far.get(), SHUT_WR);

  http::Connection connection(std::move(near), kReadSize);
  Reading reading;
  while (true) {
    Message message;
    reading.end = net::Loop::current().run(read_message(connection, is_response, message)).fault;
    if (reading.end != http::Fault::none) return reading;
    reading.messages.push_back(std::move(message));
  }
}

std::string forwarded(const Message& message) {
  const Content& content = message.content;
  auto [near, far] = packet_pair();
  http::Connection connection(std::move(near), kReadSize);
  if (content.status != 0) {
    connection.write_status_line(content.status, content.reason);
  } else {
    connection.write_request_line(content.method, content.target);
    connection.write_header("Host", content.host);
  }
  for (const auto& [name, value] : content.end_to_end) connection.write_header(name, value);
  connection.end_head(message.framing,
                      message.framing == Framing::length ? std::optional(content.body.size()) : std::nullopt);
  net::Loop::current().run(connection.send_body(content.body, true, 1h));
  Buffer wire;
  wire.commit(static_cast<size_t>(std::max<ssize_t>(0, ::recv(far.get(), wire.room(kReadSize).data(), kReadSize, 0))));
  return std::string(wire.view());
}

/// Reads the head again in the plainest way.
void check_head(const Message& message) {
  OwnLines lines;
  std::string_view rest = message.head;
  for (bool first = true; rest != "\r\n"; first = false) {
    std::string_view line = cut(rest, '\n');
    require(line.ends_with('\r'), "each line ends in CRLF");
    line.remove_suffix(1);
    require(http::is_header_value(line), "no line has a control character");
    if (first) continue;
    const std::string_view name = cut(line, ':');
    require(is_token(name), "a header's name is a token");
    lines.emplace_back(name, trim(line));
  }
  require(lines == message.headers, "the headers are the head's lines");
  for (const auto& [name, value] : message.content.end_to_end) {
    require(!iequals(name, "Content-Length") && !iequals(name, "Transfer-Encoding"), "framing is never passed on");
  }
}

/// Beast has a body parser of its own. It may refuse more than Semel, but must never find other messages.
template <bool kIsRequest>
void compare_with_beast(std::string_view wire, const Reading& reading) {
  namespace beast = boost::beast::http;
  for (const Message& message : reading.messages) {
    while (wire.starts_with("\r\n")) wire.remove_prefix(2);
    require(wire.starts_with(message.head), "both parsers end a message at the same byte");
    beast::parser<kIsRequest, beast::string_body> parser;
    parser.header_limit(kReadSize);
    parser.eager(true);
    boost::beast::error_code error;
    wire.remove_prefix(parser.put(boost::asio::buffer(wire), error));
    if (!error && parser.need_eof()) parser.put_eof(error);
    if (error) return;
    require(parser.is_done() && parser.get().body() == message.content.body, "both parsers find the same body");
  }
}

}  // namespace

void check_http(std::string_view input) {
  input = input.substr(0, kLongestInput);
  const bool is_response = input.starts_with("HTTP/");
  const net::Loop loop;
  const Reading reading = read_all(input, is_response);

  Dice dice(input);
  std::set<size_t> cuts;
  for (size_t left = 1 + dice.below(kMostCuts); left > 0; --left) cuts.insert(dice.below(input.size() + 1));
  require(read_all(input, is_response, cuts) == reading, "any split of the bytes gives the same result");

  std::ranges::for_each(reading.messages, check_head);
  (is_response ? compare_with_beast<false> : compare_with_beast<true>)(input, reading);

  if (reading.messages.empty()) return;
  const Message& one = reading.messages[dice.below(reading.messages.size())];
  if (one.headers.size() == http::kMaxHeaders) return;  // It has no room for Host.
  const Reading again = read_all(forwarded(one), is_response);
  require(again.messages.size() == 1 && again.messages[0].content == one.content, "a forwarded message is the same");
}

}  // namespace semel::fuzz
