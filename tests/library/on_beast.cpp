#include <thread>
#include <utility>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/write.hpp>

#include "semel/beast.hpp"
#include "service.hpp"

namespace service {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using semel::BeastRequest;
using semel::BeastResponse;

constexpr size_t kBlockingThreads = 32;

struct Site {
  const Settings& settings;
  const semel::Guard& guard;
  /// For the handler, which blocks. All else runs on one thread.
  asio::thread_pool pool{kBlockingThreads};
};

asio::awaitable<BeastResponse> run_job(const Job& job, const BeastRequest& request, std::string attempt) {
  semel::Response answer = job.run(std::string(request["Idempotency-Key"]), request.body(), attempt);
  BeastResponse response;
  response.result(static_cast<unsigned>(answer.status));
  for (const auto& [name, value] : answer.headers) response.insert(name, value);
  response.body() = std::move(answer.body);
  if (answer.status != 204) response.prepare_payload();
  co_return response;
}

asio::awaitable<BeastResponse> route(Site& site, const BeastRequest& request) {
  BeastResponse plain;
  plain.content_length(0);
  if (request.method() == http::verb::get) co_return plain;
  const Job job(site.settings, site.guard);
  const auto handler = [&](const BeastRequest& asked, const std::string& attempt) {
    return asio::co_spawn(site.pool, run_job(job, asked, attempt), asio::use_awaitable);
  };
  try {
    co_return co_await semel::serve(job.guard(), request, handler);
  } catch (const std::runtime_error&) {
    plain.result(http::status::internal_server_error);
  }
  co_return plain;
}

asio::awaitable<void> converse(Site& site, tcp::socket socket) {
  boost::beast::flat_buffer buffer;
  while (true) {
    BeastRequest request;
    co_await http::async_read(socket, buffer, request, asio::use_awaitable);
    BeastResponse response = co_await route(site, request);
    co_await http::async_write(socket, response, asio::use_awaitable);
  }
}

asio::awaitable<void> accept_all(Site& site, tcp::acceptor acceptor) {
  while (true) {
    tcp::socket socket = co_await acceptor.async_accept(asio::use_awaitable);
    asio::co_spawn(acceptor.get_executor(), converse(site, std::move(socket)), asio::detached);
  }
}

}  // namespace

/// It stops abruptly: coroutines are destroyed wherever they are.
void serve_on_beast(const Settings& settings, const semel::Guard& guard) {
  Site site{settings, guard};
  asio::io_context context(1);
  const tcp::endpoint address(asio::ip::address_v4::loopback(),
                              static_cast<uint16_t>(std::stoi(setting(settings, "port"))));
  asio::co_spawn(context, accept_all(site, tcp::acceptor(context, address)), asio::detached);
  std::thread serving([&] { context.run(); });
  wait_for_sigterm();
  context.stop();
  serving.join();
  std::puts("stopped serving");
  site.pool.join();
}

}  // namespace service
