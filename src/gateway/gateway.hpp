#pragma once

#include <map>

#include "core/event.hpp"
#include "core/meaning.hpp"
#include "core/trace.hpp"
#include "gateway/jwt/key_keeper.hpp"
#include "gateway/observed.hpp"
#include "gateway/rules.hpp"
#include "gateway/waiting_room.hpp"
#include "guard/guard.hpp"
#include "http/server.hpp"
#include "jobs/intake.hpp"
#include "jobs/reconciler.hpp"

namespace semel::gateway {

/// What the gateways of all loops share, for as long as the process runs.
struct Shared {
  /// By the names that routes use.
  std::map<std::string, std::unique_ptr<store::Backend>> stores;
  std::map<std::string, std::unique_ptr<jobs::Intake>> intakes;
  std::unique_ptr<store::Backend> fallback_store;
  Duration store_timeout;
  http::Budget memory;
  jwt::KeyKeeper jwt_keys;
  core::EventSink on_event;
  /// For each request of a guarded method, as it arrives.
  std::function<void(const core::Policy&)> on_request;
  core::AnswerSink on_answer;
  /// Null if tracing is off.
  core::Tracer* tracer = nullptr;
  std::function<void(const core::Policy&, core::Meaning)> on_job_call{};
  guard::Brakes brakes{};
  WaitingRoom waiting_room{};

  /// Null unless the store can hold jobs.
  [[nodiscard]] jobs::Intake* intake_of(const std::string& store) const {
    const auto found = intakes.find(store);
    return found == intakes.end() ? nullptr : found->second.get();
  }
};

/// Serves the requests of one loop.
class Gateway final : public http::Handler {
 public:
  Gateway(Shared& shared, const Rules& rules);
  ~Gateway() override;

  /// Requests that have begun keep the rules that they began with.
  void use(const Rules& rules);

  net::Task<> handle(http::Exchange& exchange) override;
  void refuse(http::Exchange& exchange, http::Error error) override;

  /// Waits for results that a store has not yet taken. False if some are left at the deadline.
  net::Task<bool> drain(net::Deadline deadline);

 private:
  class Router;

  Shared& shared_;
  std::map<std::string, std::unique_ptr<guard::Guard>> guards_;
  jobs::Reconciler reconciler_;
  Observer observer_;
  std::shared_ptr<const Router> router_;
};

}  // namespace semel::gateway
