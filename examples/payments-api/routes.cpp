#include "routes.hpp"

#include <cctype>
#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <regex>
#include <string>
#include <utility>

#include <boost/json.hpp>

#include "refusal.hpp"

namespace payments {
namespace {

namespace json = boost::json;
using httplib::Request;
using httplib::Response;
using httplib::Server;

constexpr std::size_t kMaxBodyBytes = 8192;

json::object to_json(const Wallet& wallet) { return {{"balance", wallet.balance}, {"charges", wallet.charges}}; }

json::object to_json(const Order& order) { return {{"id", order.id}, {"item", order.item}, {"amount", order.amount}}; }

json::object to_json(const Payment& payment) {
  json::object object{{"id", payment.id}, {"amount", payment.amount}, {"refunded", payment.refunded}};
  if (payment.order_id) object["order_id"] = *payment.order_id;
  return object;
}

json::object to_json(const Refund& refund) {
  return {{"id", refund.id}, {"payment_id", refund.payment_id}, {"amount", refund.amount}};
}

json::object to_json(const Hold::State& state) { return {{"on", state.on}, {"waiting", state.waiting}}; }

json::object to_json(const Answer& answer) {
  return {{"status", answer.status}, {"headers", json::value_from(answer.headers)}, {"body", answer.body}};
}

Answer answer_of(int status, const json::object& body) {
  return {status, {{"Content-Type", "application/json"}}, json::serialize(body) + "\n"};
}

Answer created(const std::string& collection, const auto& resource) {
  Answer answer = answer_of(201, to_json(resource));
  answer.headers["Location"] = collection + "/" + resource.id;
  return answer;
}

void deliver(Response& response, const Answer& answer) {
  response.status = answer.status;
  response.headers.insert(answer.headers.begin(), answer.headers.end());
  response.body = answer.body;
}

void answer(Response& response, int status, const json::object& body) { deliver(response, answer_of(status, body)); }

void refuse(Response& response, int status, const std::string& reason) {
  answer(response, status, {{"error", reason}});
}

json::object read_body(const Request& request) {
  json::error_code error;
  json::value body = json::parse(request.body, error);
  if (error || !body.is_object()) throw Refusal(400, "the body must be a JSON object");
  return std::move(body.as_object());
}

Cents read_amount(const json::object& body) {
  const json::value* amount = body.if_contains("amount");
  if (amount == nullptr || !amount->is_int64() || amount->as_int64() < 1 || amount->as_int64() > kMaxCents) {
    throw Refusal(400, "amount must be a whole number of cents from 1 to " + std::to_string(kMaxCents));
  }
  return amount->as_int64();
}

std::string read_text(const json::object& body, const std::string& name) {
  const json::value* text = body.if_contains(name);
  if (text == nullptr || !text->is_string() || text->as_string().empty()) {
    throw Refusal(400, name + " must be a string that is not empty");
  }
  return json::value_to<std::string>(*text);
}

// In lower case, so that both spellings of a UUID name one resource.
std::string read_uuid(std::string text, const std::string& name) {
  static const std::regex uuid_pattern("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (!std::regex_match(text, uuid_pattern)) throw Refusal(400, name + " must be a UUID");
  return text;
}

std::string path_id(const Request& request) { return read_uuid(request.matches[1], "the id in the path"); }

// Every POST that changes the ledger goes through this, or `/reconcile` would call it not done.
Server::Handler recorded(Attempts& attempts, std::function<Answer(const Request&)> work) {
  return [&attempts, work = std::move(work)](const Request& request, Response& response) {
    const std::string header = "Idempotency-Attempt";
    if (request.has_header(header)) {
      const std::string attempt = read_uuid(request.get_header_value(header), header);
      deliver(response, attempts.carry_out(attempt, [&] { return work(request); }));
    } else {
      deliver(response, work(request));
    }
  };
}

// Takes every method on the path, so that one with no handler gets 405 and not 404.
void add_resource(Server& server, const std::string& path, const std::map<std::string, Server::Handler>& handlers) {
  std::string allowed = handlers.contains("GET") ? "HEAD, OPTIONS" : "OPTIONS";
  for (const auto& entry : handlers) allowed += ", " + entry.first;

  const Server::Handler dispatch = [handlers, allowed](const Request& request, Response& response) {
    try {
      const auto handler = handlers.find(request.method == "HEAD" ? "GET" : request.method);
      if (handler != handlers.end()) {
        handler->second(request, response);
        return;
      }
      response.set_header("Allow", allowed);
      if (request.method != "OPTIONS") throw Refusal(405, "this path allows " + allowed);
      response.status = 204;
    } catch (const Refusal& refusal) {
      refuse(response, refusal.status(), refusal.what());
    }
  };
  server.Get(path, dispatch).Post(path, dispatch).Put(path, dispatch);
  server.Patch(path, dispatch).Delete(path, dispatch).Options(path, dispatch);
}

void add_wallet(Server& server, Ledger& ledger, Attempts& attempts) {
  const auto show = [&](const Request&, Response& response) { answer(response, 200, to_json(ledger.wallet())); };
  const auto top_up = recorded(attempts, [&](const Request& request) {
    return answer_of(200, to_json(ledger.top_up(read_amount(read_body(request)))));
  });
  add_resource(server, "/wallet", {{"GET", show}});
  add_resource(server, "/wallet/top-up", {{"POST", top_up}});
}

void add_orders(Server& server, Ledger& ledger, Attempts& attempts) {
  const auto create = recorded(attempts, [&](const Request& request) {
    const json::object body = read_body(request);
    const std::string item = read_text(body, "item");
    return created("/orders", ledger.add_order(item, read_amount(body)));
  });
  const auto show = [&](const Request& request, Response& response) {
    answer(response, 200, to_json(ledger.order(path_id(request))));
  };
  const auto put = [&](const Request& request, Response& response) {
    const json::object body = read_body(request);
    const Order order{.id = path_id(request), .item = read_text(body, "item"), .amount = read_amount(body)};
    answer(response, ledger.put_order(order) ? 201 : 200, to_json(order));
  };
  const auto remove = [&](const Request& request, Response& response) {
    ledger.delete_order(path_id(request));
    response.status = 204;
  };
  add_resource(server, "/orders", {{"POST", create}});
  add_resource(server, "/orders/([^/]{1,64})", {{"GET", show}, {"PUT", put}, {"DELETE", remove}});
}

void add_payments(Server& server, Ledger& ledger, Attempts& attempts, Hold& hold) {
  const auto charge = recorded(attempts, [&](const Request& request) {
    const json::object body = read_body(request);
    std::optional<std::string> order_id;
    if (body.contains("order_id")) order_id = read_uuid(read_text(body, "order_id"), "order_id");
    return created("/payments", ledger.add_payment(read_amount(body), order_id));
  });
  const auto create = [&hold, charge](const Request& request, Response& response) {
    charge(request, response);
    hold.wait_while_on();
  };
  const auto show = [&](const Request& request, Response& response) {
    answer(response, 200, to_json(ledger.payment(path_id(request))));
  };
  add_resource(server, "/payments", {{"POST", create}});
  add_resource(server, "/payments/([^/]{1,64})", {{"GET", show}});
}

void add_refunds(Server& server, Ledger& ledger, Attempts& attempts) {
  const auto create = recorded(attempts, [&](const Request& request) {
    const std::string payment_id = path_id(request);
    return created("/refunds", ledger.add_refund(payment_id, read_amount(read_body(request))));
  });
  const auto show = [&](const Request& request, Response& response) {
    answer(response, 200, to_json(ledger.refund(path_id(request))));
  };
  add_resource(server, "/payments/([^/]{1,64})/refund", {{"POST", create}});
  add_resource(server, "/refunds/([^/]{1,64})", {{"GET", show}});
}

void add_reconcile(Server& server, Attempts& attempts) {
  const auto settle = [&](const Request& request, Response& response) {
    const json::object question = read_body(request);
    if (read_text(question, "method") != "POST") throw Refusal(422, "only the attempts of POST requests are recorded");
    const std::optional<Answer> done = attempts.settle(read_uuid(read_text(question, "attempt"), "attempt"));
    json::object verdict{{"outcome", done ? "done" : "not_done"}};
    if (done) verdict["response"] = to_json(*done);
    answer(response, 200, verdict);
  };
  add_resource(server, "/reconcile", {{"POST", settle}});
}

void add_hold(Server& server, Hold& hold) {
  const auto show = [&](const Request&, Response& response) { answer(response, 200, to_json(hold.state())); };
  const auto put = [&](const Request& request, Response& response) {
    const json::object body = read_body(request);
    const json::value* on = body.if_contains("on");
    if (on == nullptr || !on->is_bool()) throw Refusal(400, "on must be true or false");
    if (on->as_bool()) {
      hold.start();
    } else {
      hold.release();
    }
    answer(response, 200, to_json(hold.state()));
  };
  add_resource(server, "/hold", {{"GET", show}, {"PUT", put}});
}

// cpp-httplib would wait for such a request's body until its read timed out.
Server::HandlerResponse require_length(const Request& request, Response& response) {
  const bool takes_body = request.method == "POST" || request.method == "PUT" || request.method == "PATCH";
  if (!takes_body || request.has_header("Content-Length") || request.has_header("Transfer-Encoding")) {
    return Server::HandlerResponse::Unhandled;
  }
  refuse(response, 411, "send a JSON body, with its Content-Length");
  return Server::HandlerResponse::Handled;
}

// cpp-httplib's own errors have no body.
void explain_error(const Request& /*request*/, Response& response) {
  if (!response.body.empty()) return;
  switch (response.status) {
    case 404: refuse(response, 404, "there is no such path"); break;
    case 413: refuse(response, 413, "the body is over " + std::to_string(kMaxBodyBytes) + " bytes"); break;
    default: refuse(response, response.status, "the request could not be served");
  }
}

}  // namespace

void add_routes(Server& server, Ledger& ledger, Attempts& attempts, Hold& hold) {
  server.set_payload_max_length(kMaxBodyBytes);
  server.set_pre_routing_handler(require_length);
  server.set_error_handler(Server::Handler(explain_error));
  add_wallet(server, ledger, attempts);
  add_orders(server, ledger, attempts);
  add_payments(server, ledger, attempts, hold);
  add_refunds(server, ledger, attempts);
  add_reconcile(server, attempts);
  add_hold(server, hold);
}

}  // namespace payments
