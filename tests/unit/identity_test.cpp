// Keys, paths and callers: what makes two requests one operation.
#include <random>

#include <gtest/gtest.h>

#include "core/caller.hpp"
#include "core/key.hpp"
#include "core/pattern_index.hpp"
#include "core/record.hpp"

namespace semel::core {
namespace {

using Lines = std::vector<Header>;
using Result = KeySearch::Result;

KeySearch key_of(std::string_view value) { return find_key({}, Lines{{"idempotency-key", value}}, std::nullopt); }

KeySearch key_in(std::string_view body, const std::string& pointer = "/id") {
  Policy policy;
  policy.key = {{Source::Kind::json, pointer}};
  return find_key(policy, {}, body);
}

ShortDigest credentials(const Lines& headers, std::string_view host = "api.example") {
  return hash_credentials({}, {}, host, headers);
}

TEST(Text, KnowsEveryHexDigit) {
  for (int byte = 0; byte < 256; ++byte) EXPECT_EQ(is_hex(static_cast<char>(byte)), std::isxdigit(byte) != 0) << byte;
}

TEST(Sha256, GivesTheStandardDigestHoweverTheInputIsCut) {
  const std::string million(1'000'000, 'a');
  for (const size_t step : {1, 100, 128, 129, 1'000'000}) {
    Sha256 hash;
    for (size_t at = 0; at < million.size(); at += step) hash.append(std::string_view(million).substr(at, step));
    EXPECT_EQ(format_attempt(hash.finish_short()), "cdc76e5c-9914-fb92-81a1-c7e284d73e67") << step;
  }
}

TEST(Key, QuotingAndTheCaseOfUuidsDoNotMatter) {
  EXPECT_EQ(key_of(R"("a\"b\\c")").key.canonical, R"(a"b\c)");
  EXPECT_EQ(key_of("8E03978E-40D5-43E8-BC93-6894A57F9324").key.canonical, "8e03978e-40d5-43e8-bc93-6894a57f9324");
  EXPECT_EQ(key_of("Order-A").key.canonical, "Order-A");
  EXPECT_EQ(key_of('"' + std::string(255, 'k') + '"').result, Result::found);
}

TEST(Key, IsRefusedWithItsCause) {
  for (const std::string_view broken : {R"(")", R"("a)", R"("a"b)", R"("a\n")", R"("a\)", R"("a\")"}) {
    EXPECT_EQ(key_of(broken).cause, "its quoting is broken") << broken;
  }
  EXPECT_EQ(key_of("").cause, "it is empty");
  EXPECT_EQ(key_of(std::string(256, 'k')).cause, "it has 256 characters");
  EXPECT_EQ(key_of("a\tb").result, Result::invalid);
}

TEST(Key, FromABody) {
  EXPECT_EQ(key_in(R"({"a":{"id":"inner"},"id":"out\u0065r"})").key.canonical, "outer");
  EXPECT_EQ(key_in(R"({"id":12345678901234567890123})").key.canonical, "12345678901234567890123");
  EXPECT_EQ(key_in(R"({"a/b":[[0],{"c":"k"}]})", "/a~1b/1/c").key.canonical, "k");
  EXPECT_EQ(key_in(R"({"id":"k","n":NaN})").key.canonical, "k");
  for (const std::string_view body : {"", "plain text", "{}", R"({"id":null})"}) {
    EXPECT_EQ(key_in(body).result, Result::missing) << body;
  }
  for (const std::string_view body : {R"({"id":"a","id":"b"})", R"({"id":{}})", R"({"n":NaN,"id":"k"})"}) {
    EXPECT_EQ(key_in(body).result, Result::invalid) << body;
  }
}

TEST(Path, IsNormalisedAsRfc3986Says) {
  EXPECT_EQ(normalize_path("/a/b/c/./../../g"), "/a/g");
  EXPECT_EQ(normalize_path("/../%7Euser/%2e%2E/%70ay%2f1/."), "/pay%2F1/");
  EXPECT_EQ(normalize_path("/caf\xc3\xa9"), normalize_path("/caf%c3%a9"));
  EXPECT_EQ(normalize_path("/A//b/.c/%zz%"), "/A//b/.c/%25zz%25");
  EXPECT_NE(normalize_path("/a%%32Fb"), normalize_path("/a%2Fb"));
}

TEST(Path, MatchesPatterns) {
  const auto match = [](std::string_view pattern, std::string_view path) {
    return matches(route_segments(pattern), route_segments(path));
  };
  EXPECT_TRUE(match("/pay/*/refund", "//PAY/a%2Fb/x/../Refund/"));
  EXPECT_TRUE(match("/pay/**", "/pay"));
  EXPECT_TRUE(match("/v1/card:charge", "/v1/card%3Acharge"));
  EXPECT_FALSE(match("/pay/*", "/pay"));
  EXPECT_FALSE(match("/pay/*", "/pay/1/2"));
  EXPECT_FALSE(match("/pay", "/payments"));
  EXPECT_EQ(lenient_route_segments("/api%2Fpay;v=1"), Segments({"api", "pay"}));
}

TEST(Path, TheIndexFindsTheFirstPatternThatMatches) {
  std::mt19937 random(1);
  const auto segments = [&] {
    Segments made(random() % 4);
    for (std::string& each : made) each = std::array{"a", "b", "c", "*"}[random() % 4];
    if (random() % 8 == 0) made.emplace_back("**");
    return made;
  };
  for (int round = 0; round < 500; ++round) {
    std::vector<Segments> patterns(random() % 12);
    PatternIndex index;
    for (Segments& pattern : patterns) index.add(pattern = segments());
    for (int tries = 0; tries < 20; ++tries) {
      const Segments path = segments();
      const auto first = std::ranges::find_if(patterns, [&](const Segments& each) { return matches(each, path); });
      ASSERT_EQ(index.first_match(path), static_cast<size_t>(first - patterns.begin())) << "round " << round;
    }
  }
}

TEST(OperationId, DependsOnEachPartAndOnWhereItEnds) {
  const OperationId id = operation_id({"semel", "k", "POST", "/a", "bc"});
  for (const Identity& other : std::vector<Identity>{{"other", "k", "POST", "/a", "bc"},
                                                     {"semel", "K", "POST", "/a", "bc"},
                                                     {"semel", "k", "PATCH", "/a", "bc"},
                                                     {"semel", "k", "POST", "/ab", "c"}}) {
    EXPECT_NE(operation_id(other), id);
  }
  EXPECT_EQ(as_text(operation_id({"semel", "k", "PUT", "/z", ""})).substr(0, 16), as_text(id).substr(0, 16));
}

TEST(Credentials, AreBound) {
  for (const std::string_view name : {"Authorization", "X-Auth-User", "x-access-token", "Api-Key", "Stripe-Account",
                                      "X-SSL-Client-Cert", "X-Tenant", "Cookie", "X-Forwarded-Host"}) {
    EXPECT_NE(credentials({{name, "a=1"}}), credentials({{name, "a=2"}})) << name;
  }
  EXPECT_NE(credentials({}, "a.example"), credentials({}, "b.example"));
  EXPECT_NE(credentials({{"Cookie", "_gateway_sid=1"}}), credentials({{"Cookie", "_gateway_sid=2"}}));
  EXPECT_NE(credentials({{"Authorization", "Bearer null"}, {"Cookie", "s=1"}}),
            credentials({{"Authorization", "Bearer null"}, {"Cookie", "s=2"}}));
  EXPECT_NE(hash_credentials({}, {'a'}, "", {}), hash_credentials({}, {'b'}, "", {}));
}

TEST(Credentials, LeaveOutWhatSaysNothingOfTheCaller) {
  for (const std::string_view name : {"User-Agent", "X-CSRF-Token", "X-Captcha-Token", "X-Idempotency-Key", "Date"}) {
    EXPECT_EQ(credentials({{name, "1"}}), credentials({})) << name;
  }
  EXPECT_EQ(credentials({{"Cookie", "a=1; _ga_X=1; b=2"}}),
            credentials({{"Cookie", "b=2"}, {"cookie", "AWSALB=9;a=1"}}));
  EXPECT_EQ(credentials({{"Authorization", "Bearer t"}, {"Cookie", "s=1"}}),
            credentials({{"authorization", "Bearer t"}}));
  EXPECT_EQ(credentials({}, "API.example:8080"), credentials({}, "api.example."));
  EXPECT_EQ(credentials({}, "10.0.0.1:80"), credentials({}, "[::1]:81"));
}

TEST(Caller, NeedsEveryPartWithOneValue) {
  Policy policy;
  policy.caller = {{Source::Kind::header, "X-Org"}, {Source::Kind::cookie, "sid"}};
  const auto caller = [&](const Lines& headers) { return name_caller(policy, headers); };
  EXPECT_TRUE(caller({{"x-org", "a"}, {"Cookie", "sid=bc"}}));
  EXPECT_NE(caller({{"X-Org", "a"}, {"Cookie", "sid=bc"}}), caller({{"X-Org", "ab"}, {"Cookie", "sid=c"}}));
  EXPECT_FALSE(caller({{"X-Org", "a"}}));
  EXPECT_FALSE(caller({{"X-Org", ""}, {"Cookie", "sid=b"}}));
  EXPECT_FALSE(caller({{"X-Org", "a"}, {"Cookie", "sid=b; sid=c"}}));
}

}  // namespace
}  // namespace semel::core
