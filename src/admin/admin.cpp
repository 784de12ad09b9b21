#include "admin/admin.hpp"

namespace semel::admin {
namespace {

void answer(http::Exchange& exchange, int status, std::string_view line) {
  std::vector<Header> headers{{"Content-Type", "text/plain; charset=utf-8"}, {"Cache-Control", "no-store"}};
  if (status == 405) headers.push_back({"Allow", "GET, HEAD"});
  exchange.write_head(status, http::reason_phrase(status), headers, line.size() + 1);
  exchange.write_body(line);
  exchange.write_body("\n");
  exchange.end();
}

}  // namespace

net::Task<> Admin::handle(http::Exchange& exchange) {
  const http::Request& request = exchange.request();
  if (request.path() != "/healthz" && request.path() != "/readyz") {
    answer(exchange, 404, "This is Semel's admin listener. It serves /healthz and /readyz.");
  } else if (request.method != "GET" && request.method != "HEAD") {
    answer(exchange, 405, "Use GET.");
  } else if (request.path() == "/readyz" && !ready_) {
    answer(exchange, 503, "draining");
  } else {
    answer(exchange, 200, "ok");
  }
  return {};
}

void Admin::refuse(http::Exchange& exchange, http::Error error) {
  answer(exchange, error.fault == http::Fault::overloaded ? 503 : 400, error.cause);
}

}  // namespace semel::admin
