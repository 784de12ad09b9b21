#include <csignal>

#include <fmt/format.h>
#include <sys/resource.h>

#include "cli/admin_listener.hpp"
#include "cli/commands.hpp"
#include "cli/gateway_thread.hpp"
#include "cli/instruments.hpp"
#include "cli/job_thread.hpp"
#include "cli/office.hpp"
#include "cli/stores.hpp"
#include "config/stores.hpp"
#include "jobs/sweeper.hpp"
#include "net/listener.hpp"
#include "net/loop.hpp"
#include "net/offload.hpp"
#include "net/signal_handler.hpp"
#include "store/memory/memory_store.hpp"

namespace semel::cli {
namespace {

using config::Settings;
using telemetry::Level;

/// Each buffer may hold this much without being counted; the limit on connections bounds those.
constexpr size_t kUncountedBytes = 16 * kKiB;
constexpr size_t kFallbackStoreBytes = 256 * kMiB;

enum class Role : uint8_t { gateway, worker };

Settings load_for(Role role, const config::Sources& sources) {
  Settings settings = config::load(sources);
  if (role == Role::worker && settings.rules.has_jobs()) return settings;
  if (role == Role::worker)
    throw config::Invalid(
        R"(no route has mode = "async" or a saga, so there is no work. Name the gateway's settings file with --config)");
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
  Service(Role role, const config::Sources& sources, Settings settings)
      : role_(role), sources_(sources), settings_(std::move(settings)) {
    FileDescriptor listener;
    if (role == Role::gateway) listener = net::listen(settings_.listen);
    // Workers share the gateway's settings, and would all want its port.
    if (role == Role::gateway || sources.flags.contains("admin")) start_admin();
    start_jobs();
    if (role == Role::gateway) start_gateways(std::move(listener));
    if (role == Role::worker) announce("", "");
  }

  void run() {
    const net::Task<> reloading = reload_when_asked();
    loop_.run(serve_until_stopped());
  }

 private:
  void start_admin() {
    const AdminListener::Parts parts{office_, sweeper_, instruments_, log_, shared_.memory};
    admin_ = std::make_unique<AdminListener>(settings_.admin, sources_.environment, parts);
  }

  void start_gateways(FileDescriptor listener) {
    shared_.jwt_keys.use(settings_.rules.jwt);
    std::vector<GatewayThread*> all;
    for (unsigned count = settings_.threads; count > 0; --count) {
      all.push_back(gateways_.emplace_back(std::make_unique<GatewayThread>(shared_, connections_, settings_)).get());
    }
    announce((settings_.tls ? "https://" : "http://") + net::Address::local(listener.get()).host_port().text(),
             settings_.rules.defaults.upstream.url());
    gateways_.front()->accept(std::move(listener), all);
  }

  void start_jobs() {
    // Also with no async route, for the jobs that were accepted while there was one.
    if (shared_.intakes.empty()) return;
    const bool runs_jobs = role_ == Role::worker || settings_.jobs.in_gateway;
    jobs_.emplace(shared_, settings_, log_, runs_jobs ? settings_.jobs.concurrency : 0);
  }

  void announce(const std::string& listen_url, const std::string& upstream_url) {
    const std::string store_name = config::store_name(settings_.rules.defaults.store);
    log_.write(Level::info, "semel " SEMEL_VERSION " is ready",
               {{"listen", listen_url},
                {"upstream", upstream_url},
                {"store", store_name},
                {"admin", admin_ ? admin_->url() : std::string_view()},
                {"threads", std::ssize(gateways_)},
                {"max_connections", gateways_.empty() ? 0 : static_cast<int64_t>(max_connections_)}});
    for (const std::string& warning : settings_.warnings) log_.write(Level::warn, warning);
  }

  void reload() {
    instruments_.reopen_audit_file();
    try {
      Settings next = load_for(role_, sources_);
      config::check_reload(settings_, next);
      settings_ = std::move(next);
    } catch (const std::runtime_error& mistakes) {
      for (std::string_view rest = mistakes.what(); !rest.empty();) {
        log_.write(Level::error, fmt::format("reload failed, and the old settings stay: {}", cut(rest, '\n')));
      }
      return;
    }
    if (role_ == Role::gateway) shared_.jwt_keys.use(settings_.rules.jwt);
    for (const auto& gateway : gateways_) gateway->use(settings_);
    office_.use(settings_.rules);
    if (jobs_) jobs_->use(settings_);
    log_.set_level(settings_.log_level);
    for (const std::string& warning : settings_.warnings) log_.write(Level::warn, warning);
    log_.write(Level::info, "settings reloaded", {{"routes", std::ssize(settings_.rules.routes)}});
  }

  void ask_to_reload() {
    reload_asked_ = true;
    changed_.notify();
  }

  net::Task<> reload_when_asked() {
    while (true) {
      while (!reload_asked_) co_await changed_.wait();
      reload_asked_ = false;
      reload();
    }
  }

  void ask_to_stop() {
    stopping_ = true;
    changed_.notify();
  }

  net::Task<> serve_until_stopped() {
    while (!stopping_) co_await changed_.wait();
    if (admin_) admin_->announce_drain();
    log_.write(Level::info, "draining");
    co_await net::sleep(settings_.drain_delay);

    if (!gateways_.empty()) gateways_.front()->stop_accepting();
    draining_threads_ = gateways_.size() + (jobs_ ? 1 : 0);
    const auto drained = [this](bool finished) { loop_.post([this, finished] { note_drained(finished); }); };
    for (const auto& gateway : gateways_) gateway->drain(net::after(settings_.drain_timeout), drained);
    if (jobs_) jobs_->drain(net::after(settings_.drain_timeout), drained);
    sweeper_.stop_asking();
    while (draining_threads_ > 0 && !impatient_) co_await changed_.wait();
    if (!impatient_) co_await sweeper_.await_answers(net::after(settings_.store_timeout));
    if (all_finished_ && draining_threads_ == 0) {
      log_.write(Level::info, "stopped");
    } else {
      log_.write(Level::warn, "stopped before all requests had finished; guarded ones among them will be in doubt");
    }
  }

  void note_drained(bool finished) {
    all_finished_ = all_finished_ && finished;
    --draining_threads_;
    changed_.notify();
  }

  net::Loop loop_;
  net::Event changed_;
  bool reload_asked_ = false;
  bool stopping_ = false;
  bool impatient_ = false;
  size_t draining_threads_ = 0;
  bool all_finished_ = true;
  // These only take note. The loop already runs while the stores are opened, and the members below do not exist yet.
  net::SignalHandler on_hang_up_{SIGHUP, [this] { ask_to_reload(); }};
  net::SignalHandler on_terminate_{SIGTERM, [this] { ask_to_stop(); }};
  net::SignalHandler on_interrupt_{SIGINT, [this] {
                                     impatient_ = stopping_;
                                     ask_to_stop();
                                   }};

  Role role_;
  const config::Sources& sources_;
  Settings settings_;
  telemetry::Log log_{settings_.log_format, settings_.log_level};
  Instruments instruments_{settings_, log_};
  size_t max_connections_ = std::min(settings_.limits.connections, affordable_connections());
  http::Budget connections_{max_connections_};
  gateway::Shared shared_{
      .stores = instruments_.measure(open_stores(settings_, log_)),
      .intakes = open_intakes(settings_),
      .fallback_store = store::open_memory({.max_bytes = kFallbackStoreBytes}),
      .store_timeout = settings_.store_timeout,
      .memory = http::Budget(settings_.limits.buffered_bytes, kUncountedBytes),
      .jwt_keys = gateway::jwt::KeyKeeper([this](auto message, auto place, auto cause) {
        log_.write(cause.empty() ? Level::info : Level::warn, message, {{"jwks", place}, {"cause", cause}});
      }),
      .on_event = [this](const core::Event& event) { instruments_.record(event); },
      .on_request = [this](const core::Policy& policy) { instruments_.count_request(policy); },
      .on_answer = [this](const core::Answered& answer) { instruments_.record(answer); },
      .tracer = instruments_.tracer(),
      .on_job_call = std::bind_front(&Instruments::count_job_call, &instruments_),
  };
  std::vector<std::unique_ptr<GatewayThread>> gateways_;
  std::optional<JobThread> jobs_;

  GatewayOffice office_{shared_, settings_.rules};
  jobs::Sweeper sweeper_{office_};
  std::unique_ptr<AdminListener> admin_;
};

int run_as(Role role, const config::Sources& sources) {
  Settings settings = load_for(role, sources);
  net::size_pool_for(settings.threads + 1);
  Service(role, sources, std::move(settings)).run();
  return 0;
}

}  // namespace

int serve(const config::Sources& sources) { return run_as(Role::gateway, sources); }
int work(const config::Sources& sources) { return run_as(Role::worker, sources); }

}  // namespace semel::cli
