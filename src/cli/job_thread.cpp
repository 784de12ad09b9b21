#include "cli/job_thread.hpp"

#include "cli/broker.hpp"
#include "config/stores.hpp"
#include "store/embedded/secret.hpp"

namespace semel::cli {

std::map<std::string, std::unique_ptr<jobs::Intake>> open_intakes(const config::Settings& settings) {
  std::map<std::string, std::unique_ptr<jobs::Intake>> intakes;
  for (const std::string& address : settings.stores()) {
    if (!config::can_hold_jobs(address)) continue;
    std::vector<jobs::Secret> secrets = settings.jobs.secrets;
    // Also beside SEMEL_SECRET, for the jobs from before that was set.
    if (config::store_kind(address) == config::StoreKind::embedded) secrets.push_back(store::own_secret(address));
    if (!secrets.empty())
      intakes[address] = std::make_unique<jobs::Intake>(settings.jobs.backlog, jobs::Sealer(secrets));
  }
  return intakes;
}

JobThread::State::State(gateway::Shared& shared, const config::Settings& settings, telemetry::Log& log,
                        size_t concurrency)
    : office(shared, settings.rules), crew(office, concurrency, open_broker(settings, log)) {}

net::Task<> JobThread::State::drain(net::Deadline deadline, std::function<void(bool)> done) {
  const bool finished = co_await crew.drain(deadline);
  done(finished);
}

void JobThread::use(const config::Settings& settings) {
  thread_.post([rules = settings.rules](State& state) {
    state.office.use(rules);
    state.crew.note_new_settings();
  });
}

void JobThread::drain(net::Deadline deadline, std::function<void(bool)> done) {
  thread_.post([deadline, done = std::move(done)](State& state) { state.draining = state.drain(deadline, done); });
}

}  // namespace semel::cli
