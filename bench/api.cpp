// The API behind every contender: it counts each POST, and `GET /count` tells the count. It fails those
// to /v1/failing, and answers those to /v1/reports with 1 MiB.
#include <array>
#include <csignal>
#include <iostream>

#include <fmt/core.h>

#include "http/server.hpp"
#include "net/listener.hpp"
#include "net/loop.hpp"

namespace {

using namespace semel;

constexpr size_t kResponseBytes = 180;
constexpr std::array<Header, 1> kJson{{{"Content-Type", "application/json"}}};

class Api final : public http::Handler {
 public:
  Api() {
    body_ = R"({"id":"ch_00000000000000000000","status":"succeeded","amount":5000,"currency":"usd","description":")";
    body_.resize(kResponseBytes - 2, 'x');
    body_ += R"("})";
  }

  net::Task<> handle(http::Exchange& exchange) override {
    for (http::Piece piece = exchange.take_body(); !piece.last;) {
      piece = co_await exchange.read_body(net::after(exchange.patience()));
      if (piece.error) co_return;
    }
    if (exchange.request().method != "POST") co_return answer(exchange, 200, std::to_string(executions_));
    if (exchange.request().path() == "/v1/failing") co_return answer(exchange, 500, std::to_string(++executions_));
    if (exchange.request().path() == "/v1/reports") {
      ++executions_;
      co_return answer(exchange, 201, report_);
    }
    char* const id = body_.data() + body_.find('_') + 1;
    fmt::format_to(id, "{:020}", ++executions_);
    answer(exchange, 201, body_);
  }

  void refuse(http::Exchange& exchange, http::Error error) override { answer(exchange, 400, error.cause); }

 private:
  static void answer(http::Exchange& exchange, int status, std::string_view body) {
    exchange.write_head(status, status == 201 ? "Created" : http::reason_phrase(status), kJson, body.size());
    exchange.write_body(body);
    exchange.end();
  }

  std::string body_;
  std::string report_ = '"' + std::string(kMiB - 2, 'x') + '"';
  uint64_t executions_ = 0;
};

void serve(uint16_t port) {
  net::Loop loop;
  Api api;
  http::Budget unlimited(SIZE_MAX);
  http::Server server(api, {.idle = 1h}, unlimited, unlimited);
  loop.run(net::accept_all(net::listen({"127.0.0.1", port}),
                           [&](FileDescriptor socket) { server.serve(std::move(socket), std::nullopt); }));
}

}  // namespace

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  try {
    if (argc != 2) throw std::invalid_argument("usage: bench-api PORT");
    serve(static_cast<uint16_t>(std::stoi(argv[1])));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  return 1;
}
