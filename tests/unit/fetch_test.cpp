#include "http/fetch.hpp"

#include <gtest/gtest.h>

#include "http/server.hpp"
#include "net/listener.hpp"
#include "net/loop.hpp"

namespace semel::http {
namespace {

/// Answers with the request's body, unless the path asks for a fault.
class FetchEcho final : public Handler {
 public:
  net::Task<> handle(Exchange& exchange) override {
    ++requests;
    std::string body;
    for (Piece piece; !piece.last && !piece.error; body += piece.bytes)
      piece = co_await exchange.read_body(net::kNever);
    if (exchange.request().path() == "/silent") co_await net::sleep(1h);
    exchange.write_interim(103, "Early Hints", {});
    exchange.write_head(201, "Created", {}, std::nullopt);
    co_await exchange.send_body(body, exchange.request().path() != "/cut");
  }
  void refuse(Exchange& /*exchange*/, Error error) override { ADD_FAILURE() << error.cause; }

  int requests = 0;
};

class Fetch : public testing::Test {
 protected:
  Fetched post(const std::string& target, std::string_view body, Duration patience = 30s) {
    const Url url{address, false, target};
    return loop.run(fetch(client, url, {.method = "POST", .body = body}, net::after(patience)));
  }

  net::Loop loop;
  FetchEcho echo;
  Budget unlimited{SIZE_MAX};
  Server server{echo, Timeouts(), unlimited, unlimited};
  FileDescriptor listener = net::listen({"127.0.0.1", 0});
  net::HostPort address = net::Address::local(listener.get()).host_port();
  net::Task<> accepting = net::accept_all(
      std::move(listener), [this](FileDescriptor socket) { server.serve(std::move(socket), std::nullopt); });
  Client client{address, std::nullopt};
};

TEST_F(Fetch, CarriesWholeBodiesUpToTheLimit) {
  for (const size_t size : {size_t{0}, size_t{5}, kMiB}) {
    const std::string body(size, 'x');
    const Fetched fetched = post("/", body);
    EXPECT_EQ(fetched.status, 201) << fetched.failure;
    EXPECT_TRUE(fetched.body == body) << size;
  }
  EXPECT_EQ(post("/", std::string(kMiB + 1, 'x')).failure, "the answer is larger than 1048576 bytes");
}

TEST_F(Fetch, APartIsNoAnswerAndIsNotAskedForAgain) {
  ASSERT_EQ(post("/", "first").status, 201);
  const Fetched fetched = post("/cut", "second");
  EXPECT_EQ(fetched.status, 0);
  EXPECT_NE(fetched.failure, "");
  EXPECT_EQ(echo.requests, 2);
}

TEST_F(Fetch, GivesUpAtTheDeadline) {
  const Fetched fetched = post("/silent", "", 50ms);
  EXPECT_EQ(fetched.status, 0);
  EXPECT_NE(fetched.failure, "");
}

TEST(Url, IsNamedWithoutQueryOrDefaultPort) {
  EXPECT_EQ((Url{{"a", 443}, true, "/b?secret"}.name()), "https://a/b");
  EXPECT_EQ((Url{{"::1", 443}, false, "/"}.name()), "http://[::1]:443/");
}

}  // namespace
}  // namespace semel::http
