// An API on cpp-httplib that guards itself: orders PORT REDIS_URL
#include <atomic>
#include <iostream>

#include <semel/httplib.hpp>

namespace {

void place_order(const httplib::Request& request, httplib::Response& response) {
  static std::atomic<int> orders = 0;
  if (request.body.empty()) throw semel::Declined("Say what to order.\n");
  response.status = 201;
  response.set_content(R"({"order":)" + std::to_string(++orders) + "}\n", "application/json");
}

}  // namespace

int main(int count, char** words) try {
  if (count != 3) throw std::invalid_argument("usage: orders PORT REDIS_URL");
  const semel::Store store = semel::redis_store(words[2]);

  httplib::Server server;
  server.Post("/orders", semel::guarded({store, {.require_key = true}}, place_order));
  if (!server.listen("127.0.0.1", std::stoi(words[1]))) throw std::runtime_error("cannot listen on that port");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
