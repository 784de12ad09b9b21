#include "core/fingerprint.hpp"

#include <map>
#include <random>

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <zlib.h>

#include "base/utf8.hpp"
#include "core/coding.hpp"
#include "core/json_limits.hpp"

namespace semel::core {
namespace {

using Lines = std::vector<Header>;

std::optional<Digest> of(std::string_view type, std::string_view body, const Policy& policy = {}) {
  return fingerprint(policy, {}, {"", Lines{{"Content-Type", type}}, body});
}

std::optional<Digest> json(std::string_view body, const Policy& policy = {}) {
  return of("application/json", body, policy);
}

std::optional<Digest> query(std::string_view text) { return fingerprint({}, {}, {text, {}, ""}); }

std::string deflated(std::string_view text) {
  uLongf size = compressBound(text.size());
  std::string bytes(size, '\0');
  compress(reinterpret_cast<Bytef*>(bytes.data()), &size, reinterpret_cast<const Bytef*>(text.data()), text.size());
  bytes.resize(size);
  return bytes;
}

/// Makes random JSON values from few enough parts that equal ones, and near misses, are common.
class JsonMaker {
 public:
  struct Value {
    std::string one_spelling;
    std::string any_spelling;
  };

  Value value(int depth) {
    const size_t kind = pick(depth == 0 ? 3 : 6);
    if (kind == 0) return number();
    if (kind == 1) return string();
    if (kind == 2) {
      const std::string word = std::array{"true", "false", "null"}[pick(3)];
      return {word, " " + word};
    }
    return kind == 3 ? array(depth) : object(depth);
  }

 private:
  size_t pick(size_t count) { return random_() % count; }

  /// Among them are neighbours that doubles cannot tell apart, and powers on both sides of where the form changes.
  Value number() {
    if (pick(8) == 0) return {"0", std::array{"-0", "0.00", "0e7", "-0.0E-40"}[pick(4)]};
    const std::string sign = pick(4) == 0 ? "-" : "";
    const std::string digits = std::array{"1", "2", "12", "9007199254740992", "9007199254740993"}[pick(5)];
    const int power = pick(2) == 0 ? 0 : std::array{-400, -33, -32, -1, 1, 31, 32, 33, 400}[pick(9)];
    const std::string zeros(pick(2) == 0 ? std::max(power, 0) % 100 : pick(3), '0');
    const int rest = power - static_cast<int>(zeros.size());
    const std::array spellings{rest == 0 ? digits + zeros : fmt::format("{}{}e{}", digits, zeros, rest),
                               fmt::format("{}.0{}E{:+}", digits, zeros, power),
                               fmt::format("0.{}{}e{}", zeros, digits, power + std::ssize(zeros + digits))};
    return {fmt::format("{}{}e{}", sign, digits, power), sign + spellings[pick(spellings.size())]};
  }

  Value string() {
    const std::u32string_view text =
        std::array{U"",       U"a",       U"A",      U"2",          U"2a",          U"e1",         U"#1",
                   U"t",      U"}",       U"/",      U"\\",         U"\n",          U"\\n",        U"\"",
                   U"\u00e9", U"e\u0301", U"\u00ff", U"\U0001f600", U"long name a", U"long name b"}[pick(20)];
    // Long arrays and objects are hashed in pieces.
    const std::string filler(pick(50) == 0 ? std::array{1000, 8200}[pick(2)] : 0, 'x');
    Value value{'"' + filler, '"' + filler};
    for (const char32_t c : text) {
      value.one_spelling += escaped(c);
      value.any_spelling += pick(2) == 0 ? escaped(c) : shortest(c);
    }
    return {value.one_spelling + '"', value.any_spelling + '"'};
  }

  static std::string escaped(uint32_t c) {
    if (c <= 0xffff) return fmt::format("\\u{:04x}", c);
    return fmt::format("\\u{:X}\\u{:X}", 0xd800 + ((c - 0x10000) / 0x400), 0xdc00 + (c % 0x400));
  }

  static std::string shortest(char32_t c) {
    std::string text = c == '"' || c == '\\' || c == '\n' ? "\\" : "";
    append_character(text, c == '\n' ? 'n' : c);
    return text;
  }

  Value array(int depth) {
    std::vector<std::string> one;
    std::vector<std::string> any;
    for (size_t left = pick(3); left > 0; --left) {
      const Value element = value(depth - 1);
      one.push_back(element.one_spelling);
      any.push_back(element.any_spelling);
    }
    return {fmt::format("[{}]", fmt::join(one, ",")), fmt::format("[ {}]", fmt::join(any, ",\n"))};
  }

  Value object(int depth) {
    std::map<std::string, Value> members;
    for (size_t left = pick(4); left > 0; --left) {
      const Value name = string();
      const Value member = value(depth - 1);
      members[name.one_spelling] = {name.one_spelling + ":" + member.one_spelling,
                                    name.any_spelling + " : " + member.any_spelling};
    }
    std::vector<std::string> one;
    std::vector<std::string> any;
    for (const auto& [name, member] : members) {
      one.push_back(member.one_spelling);
      any.push_back(member.any_spelling);
    }
    std::ranges::shuffle(any, random_);
    return {fmt::format("{{{}}}", fmt::join(one, ",")), fmt::format("{{{}\t}}", fmt::join(any, ", "))};
  }

  std::mt19937 random_{7};
};

TEST(JsonFingerprint, IsEqualExactlyWhenTheValuesAre) {
  JsonMaker maker;
  std::map<std::optional<Digest>, std::string> seen;
  for (int round = 0; round < 20'000; ++round) {
    const JsonMaker::Value value = maker.value(3);
    const std::optional<Digest> digest = json(value.any_spelling);
    ASSERT_EQ(digest, json(value.one_spelling)) << value.any_spelling;
    ASSERT_EQ(seen.emplace(digest, value.one_spelling).first->second, value.one_spelling);
  }
  EXPECT_GT(seen.size(), 3'000U);
}

TEST(JsonFingerprint, KeepsANumberApartFromTheNameAfterIt) {
  EXPECT_NE(json(R"({"1":1,"2b":0})"), json(R"({"1":12,"b":0})"));
}

TEST(JsonFingerprint, ComparesNumbersExactly) {
  EXPECT_NE(json("0.1"), json("0.10000000000000000000000001"));
  EXPECT_NE(json("[1e400]"), json("[1e401]"));
  EXPECT_EQ(json("[1e400]"), json("[100E+398]"));
  for (size_t zeros = 1; zeros < 70; ++zeros) {
    EXPECT_EQ(json("12" + std::string(zeros, '0')), json(fmt::format("1.2e{}", zeros + 1)));
    EXPECT_EQ(json("-0." + std::string(zeros, '0') + "120"), json(fmt::format("-12e-{}", zeros + 2)));
    EXPECT_EQ(json("1." + std::string(zeros, '0') + "2"),
              json(fmt::format("1{}2e-{}", std::string(zeros, '0'), zeros + 1)));
    EXPECT_EQ(json("0." + std::string(zeros, '0')), json("0"));
  }
  EXPECT_EQ(json("[-0.0]"), json("[0]"));
  EXPECT_NE(json("[1e99999999999]"), json("[1e99999999998]"));
  EXPECT_NE(json("[1]"), json(R"(["1"])"));
}

TEST(JsonFingerprint, SortsLongObjectsToo) {
  const std::string text(2000, 'x');
  const auto body = [&](fmt::format_string<const std::string&> shape) { return json(fmt::format(shape, text)); };
  EXPECT_EQ(body(R"({{"a":{{"x":"{}","y":1}},"b":2}})"), body(R"({{"b":2,"a":{{"y":1,"x":"{}"}}}})"));
  EXPECT_NE(body(R"({{"a":{{"x":"{}","y":1}},"b":2}})"), body(R"({{"a":{{"x":"{}","y":2}},"b":2}})"));
}

TEST(JsonFingerprint, SeesEveryElementOfALongArray) {
  std::vector<int> numbers(10'000, 7);
  const auto base = json(fmt::format("[{}]", fmt::join(numbers, ",")));
  EXPECT_EQ(base, json(fmt::format("[{}.0]", fmt::join(numbers, ".00 , "))));
  for (const size_t at : {0, 4095, 4096, 9999}) {
    std::vector<int> changed = numbers;
    changed[at] = 8;
    EXPECT_NE(base, json(fmt::format("[{}]", fmt::join(changed, ",")))) << at;
  }
}

TEST(JsonFingerprint, FallsBackToBytes) {
  for (const std::string body : {R"({"a":1,"a":2})", R"({"a":1)", "{} {}", R"(["\ud800"])", "[\"\xff\"]"}) {
    EXPECT_NE(json(body), json(" " + body)) << body;
  }
  EXPECT_EQ(json("\xEF\xBB\xBF{}"), json("{}"));
}

TEST(JsonFingerprint, RefusesOnlyWhatIsTooDeep) {
  const auto nested = [](size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_EQ(json(nested(kMaxJsonDepth)), json(" " + nested(kMaxJsonDepth)));
  EXPECT_TRUE(json(nested(kMaxJsonDepth)));
  EXPECT_FALSE(json(nested(kMaxJsonDepth + 1)));
  EXPECT_TRUE(json(std::string(100'000, '[')));
}

TEST(JsonFingerprint, LeavesOutWhatIsIgnored) {
  Policy policy;
  policy.ignore = {"/meta/at", "/list/0"};
  const auto base = json(R"({"meta":{"at":1,"n":1},"list":[1,2],"at":1})", policy);
  EXPECT_EQ(base, json(R"({"meta":{"at":{"x":[2]},"n":1},"list":[{"y":1},2],"at":1})", policy));
  EXPECT_EQ(base, json(R"({"meta":{"n":1},"list":[1,2],"at":1})", policy));
  EXPECT_NE(base, json(R"({"meta":{"at":1,"n":1},"list":[1,2],"at":2})", policy));
  EXPECT_NE(base, json(R"({"meta":{"at":1,"n":1},"list":[2],"at":1})", policy));
}

TEST(Fingerprint, FieldsOfOneNameKeepTheirOrder) {
  EXPECT_EQ(query("a=1&b=2&a=3"), query("b=2&a=1&a=3"));
  EXPECT_NE(query("a=1&a=3"), query("a=3&a=1"));
  EXPECT_NE(query("a=1&%61=3"), query("%61=3&a=1"));
  EXPECT_NE(query("a=1%26b=2"), query("a=1&b=2"));
}

TEST(Fingerprint, MediaTypeCountsByItsMeaning) {
  EXPECT_EQ(json("{}"), of("Application/JSON; charset=\"UTF-8\"", "{ }"));
  EXPECT_NE(of("text/plain; charset=latin1", "x"), of("text/plain", "x"));
  EXPECT_NE(of("application/vnd.a+json; v=1", "{}"), of("application/vnd.a+json; v=2", "{}"));
}

TEST(Fingerprint, MultipartCountsWhereItsPartsEnd) {
  EXPECT_EQ(of("multipart/mixed; boundary=a", "--a\r\n\r\n1\r\n--a\r\n\r\n2\r\n--a--"),
            of("multipart/mixed; boundary=\"b b\"", "--b b\r\n\r\n1\r\n--b b\r\n\r\n2\r\n--b b--\r\n"));
  const std::string_view body = "--a\r\n\r\n1\r\n--a\r\n\r\n2\r\n--a--";
  EXPECT_NE(of("multipart/mixed; boundary=a", body), of("multipart/mixed; boundary=b", body));
  EXPECT_NE(of("multipart/mixed; boundary=a", "--a\r\n\r\ncut"), of("multipart/mixed; boundary=b", "--b\r\n\r\ncut"));
}

TEST(Coding, IsUndoneOnlyWhenWholeAndWithinTheLimit) {
  const Lines headers{{"Content-Encoding", "deflate"}};
  const std::string text(200'000, 'x');
  const std::string coded = deflated(text);
  EXPECT_EQ(undo_codings(headers, coded, text.size()), text);
  EXPECT_FALSE(undo_codings(headers, coded, text.size() - 1));
  EXPECT_FALSE(undo_codings(headers, coded.substr(0, coded.size() - 1), text.size()));
  EXPECT_FALSE(undo_codings(headers, coded + "more", text.size()));
}

TEST(Coding, IsAcceptedByNameOrWildcard) {
  const auto accepts = [](std::string_view offer) {
    return accepts_codings(Lines{{"Accept-Encoding", offer}}, Lines{{"Content-Encoding", "gzip"}});
  };
  for (const std::string_view offer : {"br, GZIP", "gzip;q=0.01", "*"}) EXPECT_TRUE(accepts(offer)) << offer;
  for (const std::string_view offer : {"", "br", "gzip; q=0.0", "*, gzip;q=0"}) EXPECT_FALSE(accepts(offer)) << offer;
}

}  // namespace
}  // namespace semel::core
