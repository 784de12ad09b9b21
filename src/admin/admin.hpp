#pragma once

#include <functional>
#include <map>

#include "admin/answer.hpp"
#include "core/sha256.hpp"
#include "http/server.hpp"

namespace semel::admin {

struct Call;

/// Answers on the admin listener. Each part adds its own pages and endpoints, before the first request.
class Admin final : public http::Handler {
 public:
  using Page = std::function<Answer()>;
  using LivePage = std::function<net::Task<Answer>()>;
  /// The call outlives the task.
  using Endpoint = std::function<net::Task<Answer>(const Call&)>;

  Admin();

  /// Anyone may GET it, so it must show nothing of any operation.
  void add_page(std::string path, Page page);
  /// The same, for one that has to wait for what it shows.
  void add_live_page(std::string path, LivePage page);

  /// `path` begins with `/api/`, where everything needs the token. One of its segments may be `{id}`. The first
  /// endpoint that matches answers.
  void add_endpoint(std::string_view method, std::string_view path, Endpoint endpoint);

  /// Until this is called, no token is right.
  void use_token(std::string_view token);

  /// Every method but GET is refused while `can_record` is false.
  void allow_changes_while(std::function<bool()> can_record) { can_record_ = std::move(can_record); }

  /// From now on `/readyz` fails, so that load balancers send nothing more.
  void announce_drain() { ready_ = false; }

  net::Task<> handle(http::Exchange& exchange) override;
  void refuse(http::Exchange& exchange, http::Error error) override;

 private:
  struct Route {
    std::string method;
    std::string path;
    Endpoint endpoint;
  };

  net::Task<Answer> show_page(std::string_view method, std::string_view path) const;
  [[nodiscard]] bool has_token(const http::Request& request) const;
  net::Task<Answer> call_endpoint(std::string_view method, http::Exchange& exchange) const;

  std::map<std::string, LivePage, std::less<>> pages_;
  std::vector<Route> routes_;
  std::optional<core::Digest> token_digest_;
  std::function<bool()> can_record_ = [] { return true; };
  bool ready_ = true;
};

}  // namespace semel::admin
