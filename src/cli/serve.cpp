#include <csignal>

#include <fmt/format.h>
#include <sys/resource.h>

#include "admin/admin.hpp"
#include "admin/console.hpp"
#include "cli/commands.hpp"
#include "cli/office.hpp"
#include "cli/stores.hpp"
#include "cli/worker.hpp"
#include "config/stores.hpp"
#include "jobs/sweeper.hpp"
#include "net/listener.hpp"
#include "net/loop.hpp"
#include "net/offload.hpp"
#include "net/signal_handler.hpp"
#include "store/memory/memory_store.hpp"
#include "telemetry/event_log.hpp"

namespace semel::cli {
namespace {

using config::Settings;
using telemetry::Level;

/// Each buffer may hold this much without being counted; the limit on connections bounds those.
constexpr size_t kUncountedBytes = 16 * kKiB;
constexpr size_t kMaxAdminConnections = 64;
constexpr size_t kFallbackStoreBytes = 256 * kMiB;

Settings load_for_serving(const config::Sources& sources) {
  Settings settings = config::load(sources);
  // Counted once, so that a reload does not take a change of cores for a change of settings.
  static const unsigned cores = net::available_cores();
  if (settings.threads == 0) settings.threads = cores;
  if (settings.has_upstream()) return settings;
  throw config::Invalid(
      "no upstream is set. Name the API to guard with --upstream http://127.0.0.1:3000, with SEMEL_UPSTREAM, or with "
      "`upstream` at the top of the settings file");
}

/// Raises the limit on open files, and leaves a quarter of it for the store and for connections to the API.
size_t affordable_connections() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  if (setrlimit(RLIMIT_NOFILE, &files) != 0) getrlimit(RLIMIT_NOFILE, &files);
  return files.rlim_cur / 4 * 3;
}

/// The whole process. Its own loop has only signals, JWT keys and the admin listener, which a busy gateway cannot
/// stall.
class Service : Pinned {
 public:
  Service(const config::Sources& sources, Settings settings) : sources_(sources), settings_(std::move(settings)) {
    FileDescriptor listener = net::listen(settings_.listen);
    FileDescriptor admin_listener = net::listen(settings_.admin);

    add_admin_parts();
    shared_.jwt_keys.use(settings_.rules.jwt);
    std::vector<Worker*> all;
    for (unsigned count = settings_.threads; count > 0; --count) {
      all.push_back(workers_.emplace_back(std::make_unique<Worker>(shared_, connections_, settings_)).get());
    }
    announce(net::Address::local(listener.get()), net::Address::local(admin_listener.get()));
    workers_.front()->accept(std::move(listener), all);
    accepting_admin_ = net::accept_all(std::move(admin_listener), [this](FileDescriptor socket) {
      admin_server_.serve(std::move(socket), std::nullopt);
    });
  }

  void run() { loop_.run(serve_until_stopped()); }

 private:
  void add_admin_parts() {
    admin::add_console(admin_);
    const auto token = sources_.environment.find("SEMEL_ADMIN_TOKEN");
    if (token != sources_.environment.end() && !token->second.empty()) admin_.use_token(token->second);
  }

  void announce(const net::Address& listening, const net::Address& admin) {
    const std::string listen_url = (settings_.tls ? "https://" : "http://") + listening.host_port().text();
    const std::string upstream_url = settings_.rules.defaults.upstream.url();
    const std::string store_name = config::store_name(settings_.rules.defaults.store);
    const std::string admin_url = "http://" + admin.host_port().text();
    log_.write(Level::info, "semel " SEMEL_VERSION " is ready",
               {{"listen", listen_url},
                {"upstream", upstream_url},
                {"store", store_name},
                {"admin", admin_url},
                {"threads", std::ssize(workers_)},
                {"max_connections", static_cast<int64_t>(max_connections_)}});
    for (const std::string& warning : settings_.warnings) log_.write(Level::warn, warning);
  }

  void reload() {
    try {
      Settings next = load_for_serving(sources_);
      config::check_reload(settings_, next);
      settings_ = std::move(next);
    } catch (const config::Invalid& mistakes) {
      for (std::string_view rest = mistakes.what(); !rest.empty();) {
        log_.write(Level::error, fmt::format("reload failed, and the old settings stay: {}", cut(rest, '\n')));
      }
      return;
    }
    shared_.jwt_keys.use(settings_.rules.jwt);
    for (const auto& worker : workers_) worker->use(settings_);
    office_.use(settings_.rules);
    log_.set_level(settings_.log_level);
    for (const std::string& warning : settings_.warnings) log_.write(Level::warn, warning);
    log_.write(Level::info, "settings reloaded", {{"routes", std::ssize(settings_.rules.routes)}});
  }

  void ask_to_stop() {
    stopping_ = true;
    changed_.notify();
  }

  net::Task<> serve_until_stopped() {
    while (!stopping_) co_await changed_.wait();
    admin_.announce_drain();
    log_.write(Level::info, "draining");
    co_await net::sleep(settings_.drain_delay);

    workers_.front()->stop_accepting();
    draining_workers_ = workers_.size();
    for (const auto& worker : workers_) {
      worker->drain(net::after(settings_.drain_timeout),
                    [this](bool finished) { loop_.post([this, finished] { note_drained(finished); }); });
    }
    sweeper_.stop_asking();
    while (draining_workers_ > 0 && !impatient_) co_await changed_.wait();
    if (!impatient_) co_await sweeper_.await_answers(net::after(settings_.store_timeout));
    if (all_finished_ && draining_workers_ == 0) {
      log_.write(Level::info, "stopped");
    } else {
      log_.write(Level::warn, "stopped before all requests had finished; guarded ones among them will be in doubt");
    }
  }

  void note_drained(bool finished) {
    all_finished_ = all_finished_ && finished;
    --draining_workers_;
    changed_.notify();
  }

  net::Loop loop_;
  net::Event changed_;
  bool stopping_ = false;
  bool impatient_ = false;
  size_t draining_workers_ = 0;
  bool all_finished_ = true;
  net::SignalHandler on_hang_up_{SIGHUP, [this] { reload(); }};
  net::SignalHandler on_terminate_{SIGTERM, [this] { ask_to_stop(); }};
  net::SignalHandler on_interrupt_{SIGINT, [this] {
                                     impatient_ = stopping_;
                                     ask_to_stop();
                                   }};

  const config::Sources& sources_;
  Settings settings_;
  telemetry::Log log_{settings_.log_format, settings_.log_level};
  telemetry::EventLog event_log_{log_};
  size_t max_connections_ = std::min(settings_.limits.connections, affordable_connections());
  http::Budget connections_{max_connections_};
  gateway::Shared shared_{
      .stores = open_stores(settings_, log_),
      .fallback_store = store::open_memory({.max_bytes = kFallbackStoreBytes}),
      .store_timeout = settings_.store_timeout,
      .memory = http::Budget(settings_.limits.buffered_bytes, kUncountedBytes),
      .jwt_keys = gateway::jwt::KeyKeeper([this](auto message, auto place, auto cause) {
        log_.write(cause.empty() ? Level::info : Level::warn, message, {{"jwks", place}, {"cause", cause}});
      }),
      .on_event = [this](const core::Event& event) { event_log_.record(event); },
      .on_answer = [this](const core::Answered& answer) { event_log_.record(answer); },
  };
  std::vector<std::unique_ptr<Worker>> workers_;

  GatewayOffice office_{shared_, settings_.rules};
  jobs::Sweeper sweeper_{office_};
  admin::Admin admin_;
  http::Budget admin_connections_{kMaxAdminConnections};
  http::Server admin_server_{admin_, http::Timeouts(), admin_connections_, shared_.memory};
  net::Task<> accepting_admin_;
};

}  // namespace

int serve(const config::Sources& sources) {
  Settings settings = load_for_serving(sources);
  net::size_pool_for(settings.threads);
  Service(sources, std::move(settings)).run();
  return 0;
}

}  // namespace semel::cli
