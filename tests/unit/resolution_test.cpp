#include "jobs/resolution.hpp"

#include <boost/json/parse.hpp>
#include <gmock/gmock.h>

namespace semel::jobs {
namespace {

ReadResolution read_said(std::string_view text) { return read_resolution(boost::json::parse(text)); }

ReadResolution read_done(const std::string& response) {
  return read_said(R"({"outcome": "done", "response": )" + response + "}");
}

std::string header_lines(const core::Resolution& resolution) {
  std::vector<Header> headers;
  core::unpack_headers(resolution.headers, headers);
  std::string lines;
  for (const Header& header : headers) lines.append(header.name).append("=").append(header.value).append(";");
  return lines;
}

TEST(Resolution, NotDoneMustBeSaidExactly) {
  const ReadResolution read = read_said(R"({"outcome": "not_done", "response": null, "more": 1})");
  EXPECT_EQ(read.mistake, "");
  EXPECT_FALSE(read.resolution.done);
  for (const char* text : {"null", "{}", R"("not_done")", R"({"outcome": "not done"})", R"({"outcome": false})"}) {
    EXPECT_THAT(read_said(text).mistake, testing::HasSubstr("outcome")) << text;
  }
}

TEST(Resolution, KeepsOnlyTheHeadersThatDescribeTheReplay) {
  const ReadResolution read = read_done(R"({"status": 201, "body": "a\u0000b", "headers":
      {"A": " 1 ", "B": ["2", "3"], "content-length": "9", "Upgrade": "h2c", "Content-Encoding": "gzip"}})");
  EXPECT_EQ(read.mistake, "");
  EXPECT_EQ(read.resolution.status, 201);
  EXPECT_EQ(read.resolution.body, std::string("a\0b", 3));
  EXPECT_EQ(header_lines(read.resolution), "A=1;B=2;B=3;");
}

TEST(Resolution, BytesKeepTheirCoding) {
  const ReadResolution read =
      read_done(R"({"status": 200, "body_base64": "/w==", "headers": {"Content-Encoding": "br"}})");
  EXPECT_EQ(read.resolution.body, "\xff");
  EXPECT_EQ(header_lines(read.resolution), "Content-Encoding=br;");
}

TEST(Resolution, EachMistakeNamesItsMember) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"null", "response"},
      {"[]", "status"},
      {R"({"status": 199})", "status"},
      {R"({"status": 201.5})", "status"},
      {R"({"status": 4294967497})", "status"},
      {R"({"status": 201, "body": {}})", "body"},
      {R"({"status": 201, "body": "", "body_base64": ""})", "not both"},
      {R"({"status": 201, "body_base64": "!"})", "base64"},
      {R"({"status": 201, "headers": []})", "headers"},
      {R"({"status": 201, "headers": {"A": 1}})", "headers"},
      {R"({"status": 201, "headers": {"A": ["1", "2\n"]}})", "headers"},
      {R"({"status": 201, "headers": {"": "1"}})", "headers"},
      {R"({"status": 201, "headers": {"A": ")" + std::string(70'000, 'x') + "\"}}", "64 KiB"},
  };
  for (const auto& [response, word] : mistakes) {
    EXPECT_THAT(read_done(response).mistake, testing::HasSubstr(word)) << response;
  }
}

}  // namespace
}  // namespace semel::jobs
