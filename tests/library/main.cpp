#include <csignal>
#include <cstdio>

#include "service.hpp"

namespace service {
namespace {

using std::chrono::milliseconds;

sigset_t sigterm() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  return signals;
}

void set(semel::Policy& policy, const std::string& name, const std::string& value) {
  if (name == "require_key") policy.require_key = true;
  if (name == "key") policy.key = {value};
  if (name == "key_format") policy.key_format = semel::KeyFormat::uuid;
  if (name == "caller") policy.caller = {value};
  if (name == "ignore") policy.ignore = {value};
  if (name == "mismatch_status") policy.mismatch_status = std::stoi(value);
  if (name == "wait") policy.wait = milliseconds(std::stoi(value));
  if (name == "lease") policy.lease = milliseconds(std::stoi(value));
  if (name == "keep") policy.outcomes[value] = semel::Outcome::keep;
  if (name == "on_doubt") policy.on_doubt = semel::OnDoubt::retry;
  if (name == "max_doubts") policy.max_doubts = {std::stoul(value), std::chrono::hours(1)};
  if (name == "max_request") policy.max_request = std::stoul(value);
  if (name == "max_response") policy.max_response = std::stoul(value);
  if (name == "on_store_down")
    policy.on_store_down = value == "pass" ? semel::OnStoreDown::pass : semel::OnStoreDown::local;
}

semel::Store open_store(const Settings& settings) {
  const semel::StoreOptions options{
      .space = setting(settings, "namespace", "semel"),
      .timeout = milliseconds(std::stoi(setting(settings, "store_timeout", "2000"))),
      .drain_timeout = std::chrono::seconds(5),
      .on_event =
          [](const semel::Event& event) { std::puts(("event " + std::string(event.name) + " " + event.key).c_str()); },
  };
  const std::string address = setting(settings, "store");
  if (address == "memory://") return semel::memory_store(options);
  if (address.starts_with("redis")) return semel::redis_store(address, options);
  if (address.starts_with("postgres")) return semel::postgres_store(address, options);
  return semel::embedded_store(address, options);
}

}  // namespace

void wait_for_sigterm() {
  const sigset_t signals = sigterm();
  int signal = 0;
  sigwait(&signals, &signal);
}

}  // namespace service

int main(int count, char** words) try {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const sigset_t signals = service::sigterm();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  service::Settings settings;
  for (const std::string& word : std::vector<std::string>(words + 1, words + count)) {
    settings.emplace(word.substr(0, word.find('=')), word.substr(word.find('=') + 1));
  }
  semel::Policy policy;
  for (const auto& [name, value] : settings) service::set(policy, name, value);

  const semel::Guard guard(service::open_store(settings), policy);
  const bool on_beast = service::setting(settings, "adapter") == "beast";
  (on_beast ? service::serve_on_beast : service::serve_on_httplib)(settings, guard);
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
