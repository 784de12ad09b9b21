#include "semel/httplib.hpp"
#include "service.hpp"

namespace service {
namespace {

constexpr size_t kWorkers = 32;

void respond(semel::Response answer, httplib::Response& response) {
  response.status = answer.status;
  response.headers.insert(answer.headers.begin(), answer.headers.end());
  if (!response.has_header("X-Stream")) {
    response.body = std::move(answer.body);
    return;
  }
  response.set_chunked_content_provider("text/plain", [body = std::move(answer.body)](size_t, httplib::DataSink& sink) {
    sink.write(body.data(), body.size());
    sink.done();
    return true;
  });
}

}  // namespace

void serve_on_httplib(const Settings& settings, const semel::Guard& guard) {
  const auto route = [&](const httplib::Request& asked, httplib::Response& answer) {
    const Job job(settings, guard);
    const auto handler = [&](const httplib::Request& request, httplib::Response& response, const std::string& attempt) {
      respond(job.run(request.get_header_value("Idempotency-Key"), request.body, attempt), response);
    };
    semel::guarded(job.guard(), handler)(asked, answer);
  };
  httplib::Server server;
  server.new_task_queue = [] { return new httplib::ThreadPool(kWorkers); };
  server.Post(".*", route).Patch(".*", route).Put(".*", route);
  server.Get("/ready", [](const httplib::Request&, httplib::Response&) {});
  server.set_tcp_nodelay(true);
  socket_t listener = -1;
  server.set_socket_options([&](socket_t socket) {
    const int yes = 1;
    listener = socket;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  if (!server.bind_to_port("127.0.0.1", std::stoi(setting(settings, "port"))))
    throw std::runtime_error("cannot listen");
  // Its own backlog is 5.
  listen(listener, SOMAXCONN);

  const std::jthread serving([&] { server.listen_after_bind(); });
  wait_for_sigterm();
  server.stop();
}

}  // namespace service
