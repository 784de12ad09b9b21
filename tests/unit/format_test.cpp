// Stored rows depend on these values. If one changes, keys from an earlier version run again or are refused.
#include <gtest/gtest.h>

#include "core/caller.hpp"
#include "core/fingerprint.hpp"
#include "core/record.hpp"

namespace semel::core {
namespace {

TEST(Format, HashesAreAsInVersion1) {
  const OperationId id = operation_id({"semel", "key", "POST", "/pay", ""});
  const std::vector<Header> headers{{"X-Api-Key", "s"}, {"Cookie", "sid=1"}, {"Content-Type", "application/json"}};
  const std::optional<Digest> digest = fingerprint({}, id, {"b=2&a=1", headers, R"({"b":1e2,"a":[1.50,true,"x"]})"});
  EXPECT_EQ(to_hex(as_text(id)), "c2f53bf39ee7764f22d73767e13851e0c34fbfcd56486f34a411d41492821097");
  EXPECT_EQ(to_hex(as_text(hash_credentials({}, id, "api.example", headers))), "4d6912a578103545b5f97a502f81ffda");
  EXPECT_EQ(to_hex(as_text(digest.value_or(Digest()))),
            "5f8a2608b520deef09cfb49a91e77e290f1ac0b69ed24b691169f3a91c39684f");
}

TEST(Format, ACallerIsAsInVersion1) {
  Policy policy;
  policy.caller = {{Source::Kind::header, "X-Org"}, {Source::Kind::jwt, "sub"}};
  const std::vector<Header> headers{{"X-Org", "o"}};
  const Claims claims{R"({"iss":"i","sub":7.0})", "i"};
  EXPECT_EQ(to_hex(name_caller(policy, headers, &claims).value_or("")), "016f0001690137");
}

TEST(Format, ARecordIsAsInVersion1) {
  const Record record{Record::State::done, {}, {}, {}, Time(300ms), 0s, "k", "POST", "/", 201, Response{"OK", "", "b"}};
  EXPECT_EQ(to_hex(encode(record)),
            "0101" + std::string(128, '0') + "ac0200016b04504f5354012fc901000000000001024f4b000162");
}

}  // namespace
}  // namespace semel::core
