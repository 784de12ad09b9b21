#include <gtest/gtest.h>

#include "http/body_decoder.hpp"
#include "http/budget.hpp"

namespace semel::http {
namespace {

Error read_request(Request& request, const std::string& text) {
  const HeadScanner::Result found = HeadScanner().scan(text);
  if (found.error) return found.error;
  request.text = text.substr(0, found.size);
  return parse_request(request);
}

/// Feeds a chunked body in steps of `step` bytes. Gives the body, "|" and what is left; or "error".
std::string dechunk(std::string_view wire, size_t step) {
  BodyDecoder decoder(Framing::chunked, 0);
  Buffer input;
  std::string body;
  for (; !wire.empty(); wire.remove_prefix(std::min(step, wire.size()))) {
    input.append(wire.substr(0, step));
    const Piece piece = decoder.decode(input);
    if (piece.error) return "error";
    body += piece.bytes;
  }
  return decoder.done() ? body + "|" + std::string(input.view()) : "unfinished";
}

TEST(RequestHead, AmbiguousFramingIsRefused) {
  for (const std::string lines :
       {"Content-Length: 1\r\nContent-Length: 2", "Content-Length: +1", "Content-Length: 99999999999999999999",
        "Content-Length: 1\r\nTransfer-Encoding: chunked", "Transfer-Encoding: chunked\r\nContent-Length: 1",
        "Transfer-Encoding: gzip\r\nContent-Length: 1", "Transfer-Encoding: chunked, gzip",
        "Transfer-Encoding: gzip\r\nTransfer-Encoding: chunked", "Transfer-Encoding : chunked", "A: b\r\n c",
        "A: b\nC: d", "A: b\rC: d", "Host: second"}) {
    Request request;
    EXPECT_EQ(read_request(request, "POST / HTTP/1.1\r\nHost: a\r\n" + lines + "\r\n\r\n").fault, Fault::malformed)
        << lines;
  }
}

TEST(RequestHead, HopByHopHeadersAreSetApart) {
  Request request;
  ASSERT_FALSE(read_request(request,
                            "POST /p?q HTTP/1.1\r\nHost: a\r\nConnection: x-HOP, close, host\r\nX-Hop: 1\r\nTE: "
                            "trailers\r\nUpgrade: h2c\r\nContent-Length: 3\r\nX-End: 2\r\n\r\n"));
  EXPECT_EQ(request.end_to_end, std::vector<Header>({{"X-End", "2"}}));
  EXPECT_EQ(request.host, "a");
  EXPECT_EQ(request.content_length, 3U);
  EXPECT_FALSE(request.keep_alive);
  EXPECT_FALSE(request.wants_websocket);
}

TEST(RequestHead, AnAbsoluteTargetGivesTheHostAndThePath) {
  for (const auto& [rest, target] : {std::pair("/p?q", "/p?q"), std::pair("?q", "/?q"), std::pair("", "/")}) {
    Request request;
    ASSERT_FALSE(read_request(request, std::string("GET HTTP://b:1") + rest + " HTTP/1.1\r\nHost: a\r\n\r\n"));
    EXPECT_EQ(request.host, "b:1");
    EXPECT_EQ(request.target, target);
  }
}

TEST(RequestHead, LimitsAreExact) {
  const auto with_lines = [](size_t count, size_t value_size) {
    std::string text = "GET / HTTP/1.0\r\n";
    for (; count > 0; --count) text += "a: " + std::string(value_size, 'v') + "\r\n";
    Request request;
    return read_request(request, text + "\r\n").fault;
  };
  EXPECT_EQ(with_lines(kMaxHeaders, 1), Fault::none);
  EXPECT_EQ(with_lines(kMaxHeaders + 1, 1), Fault::head_too_large);
  EXPECT_EQ(with_lines(1, kMaxHeadBytes - 23), Fault::none);
  EXPECT_EQ(with_lines(1, kMaxHeadBytes - 22), Fault::head_too_large);
}

TEST(ResponseHead, FramingFollowsTheStatusAndTheMethod) {
  const auto framing = [](const char* text, bool answers_head = false) {
    Response response;
    response.text = text;
    EXPECT_FALSE(parse_response(response, answers_head)) << text;
    return response.framing;
  };
  EXPECT_EQ(framing("HTTP/1.1 200\r\n\r\n"), Framing::until_close);
  EXPECT_EQ(framing("HTTP/1.1 200 OK\r\nContent-Length: 9999999999\r\n\r\n"), Framing::length);
  EXPECT_EQ(framing("HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n", true), Framing::no_body);
  EXPECT_EQ(framing("HTTP/1.1 304 X\r\nTransfer-Encoding: chunked\r\n\r\n"), Framing::no_body);
}

TEST(Chunks, DecodeAlikeHoweverTheyArrive) {
  const std::string_view wire = "2;a=\"b\"\r\nhe\r\n00A \r\nllo\r\nworld\r\n0\r\nTrailer: x\r\n\r\nNEXT";
  for (size_t step = 1; step <= wire.size(); ++step) EXPECT_EQ(dechunk(wire, step), "hello\r\nworld|NEXT") << step;
}

TEST(Chunks, BrokenFramingIsRefusedHoweverItArrives) {
  for (const std::string& wire : std::vector<std::string>{
           "1\nx\r\n0\r\n\r\n", "1\r\nx\n0\r\n\r\n", "1\r\nxyz\r\n", "1;a\rb\r\nx\r\n", "0x1\r\nx\r\n", "-1\r\n",
           " 1\r\nx\r\n", "\r\n", "10000000000000000\r\n", "0\r\nA: b\n\r\n", "1;" + std::string(5000, 'e'),
           "0\r\nA: " + std::string(kMaxHeadBytes, 'v')}) {
    for (const size_t step : {1, 3, 100'000}) EXPECT_EQ(dechunk(wire, step), "error") << wire.substr(0, 30);
  }
}

TEST(Budget, RefusesPastItsLimitAndIsGivenBack) {
  Budget budget(100, 10);
  Reservation first(budget);
  ASSERT_TRUE(first.resize(110));
  {
    Reservation second(budget);
    EXPECT_TRUE(second.resize(10));
    EXPECT_FALSE(second.resize(11));
    EXPECT_FALSE(budget.overdrawn());
    second.force(50);
    EXPECT_TRUE(budget.overdrawn());
  }
  EXPECT_FALSE(budget.overdrawn());
}

}  // namespace
}  // namespace semel::http
