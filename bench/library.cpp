// A payments API on Boost.Beast that guards itself: bench-library PORT (unguarded | memory | REDIS_URL)
#include <iostream>
#include <utility>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/write.hpp>

#include "semel/beast.hpp"

namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;

constexpr const char* kRest = R"(","status":"succeeded","amount":12900,"currency":"eur","customer":"cus_8f3a61c2d4e7",)"
                              R"("description":"Order 2048: two desk lamps","captured":true,"livemode":false})";

uint64_t payments = 0;

asio::awaitable<semel::BeastResponse> handle(const semel::BeastRequest& request) {
  semel::BeastResponse response;
  if (request.method() == http::verb::post) {
    response.result(http::status::created);
    response.set(http::field::content_type, "application/json");
    response.body() = R"({"id":"pay_)" + std::to_string(++payments) + kRest;
  } else {
    response.body() = std::to_string(payments);
  }
  response.prepare_payload();
  co_return response;
}

asio::awaitable<void> converse(tcp::socket socket, const semel::Guard* guard) {
  socket.set_option(tcp::no_delay(true));
  boost::beast::flat_buffer buffer;
  while (true) {
    semel::BeastRequest request;
    co_await http::async_read(socket, buffer, request, asio::use_awaitable);
    auto handling = guard != nullptr ? semel::serve(*guard, request, handle) : handle(request);
    semel::BeastResponse response = co_await std::move(handling);
    co_await http::async_write(socket, response, asio::use_awaitable);
  }
}

asio::awaitable<void> accept_all(tcp::acceptor acceptor, const semel::Guard* guard) {
  while (true) {
    tcp::socket socket = co_await acceptor.async_accept(asio::use_awaitable);
    asio::co_spawn(acceptor.get_executor(), converse(std::move(socket), guard), asio::detached);
  }
}

}  // namespace

int main(int count, char** words) try {
  if (count != 3) throw std::invalid_argument("usage: bench-library PORT (unguarded | memory | REDIS_URL)");
  const std::string store = words[2];
  std::optional<semel::Guard> guard;
  if (store != "unguarded") guard.emplace(store == "memory" ? semel::memory_store() : semel::redis_store(store));

  asio::io_context context(1);
  const tcp::endpoint address(asio::ip::address_v4::loopback(), static_cast<uint16_t>(std::stoi(words[1])));
  asio::co_spawn(context, accept_all(tcp::acceptor(context, address), guard ? &*guard : nullptr), asio::detached);
  context.run();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
