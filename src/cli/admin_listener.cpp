#include "cli/admin_listener.hpp"

#include "admin/console.hpp"
#include "admin/jobs_api.hpp"
#include "admin/keys_api.hpp"
#include "config/admin_token.hpp"
#include "net/listener.hpp"

namespace semel::cli {

AdminListener::AdminListener(const net::HostPort& address, const config::Strings& environment, Parts parts)
    : parts_(parts) {
  FileDescriptor listener = net::listen(address);
  url_ = "http://" + net::Address::local(listener.get()).host_port().text();

  admin_.add_live_page("/metrics", [this] { return metrics(); });
  admin_.allow_changes_while([this] { return parts_.instruments.can_record_operators(); });
  admin::add_console(admin_);
  admin::add_keys_api(admin_, parts_.office, SEMEL_VERSION);
  admin::add_jobs_api(admin_, parts_.office);

  choose_token(listener.get(), environment);
  accepting_ = net::accept_all(std::move(listener),
                               [this](FileDescriptor socket) { server_.serve(std::move(socket), std::nullopt); });
}

void AdminListener::choose_token(int listener, const config::Strings& environment) {
  using telemetry::Level;
  if (const std::optional<std::string> token = config::admin_token(environment)) {
    admin_.use_token(*token);
    return;
  }
  const auto home = environment.find("HOME");
  token_file_.emplace(listener, home == environment.end() ? "" : home->second);
  admin_.use_token(token_file_->token());
  const std::string path = token_file_->path();
  telemetry::Log& log = parts_.log;
  if (path.empty()) {
    log.write(Level::warn, "there is no private directory for an admin token. Set SEMEL_ADMIN_TOKEN to use the API");
  } else {
    log.write(Level::info, "made an admin token; `semel console` prints a link with it", {{"file", path}});
  }
}

net::Task<admin::Answer> AdminListener::metrics() const {
  const jobs::Census census = co_await parts_.sweeper.census();
  const telemetry::Scrape scrape = parts_.instruments.scrape(parts_.office.route_names, census);
  co_return admin::Answer{.content_type = telemetry::Scrape::kContentType, .body = scrape.text()};
}

}  // namespace semel::cli
