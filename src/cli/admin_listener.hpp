#pragma once

#include "admin/admin.hpp"
#include "admin/token_file.hpp"
#include "cli/instruments.hpp"

namespace semel::cli {

/// Serves health checks, metrics, the admin API and the console, on the current loop.
class AdminListener : Pinned {
 public:
  /// The parts of the process that it shows and changes. They must outlive it.
  struct Parts {
    const jobs::Office& office;
    jobs::Sweeper& sweeper;
    const Instruments& instruments;
    telemetry::Log& log;
    http::Budget& memory;
  };

  /// Throws if it cannot listen there.
  AdminListener(const net::HostPort& address, const config::Strings& environment, Parts parts);

  [[nodiscard]] const std::string& url() const { return url_; }
  void announce_drain() { admin_.announce_drain(); }

 private:
  static constexpr size_t kMaxConnections = 64;

  void choose_token(int listener, const config::Strings& environment);
  [[nodiscard]] net::Task<admin::Answer> metrics() const;

  Parts parts_;
  admin::Admin admin_;
  http::Budget connections_{kMaxConnections};
  http::Server server_{admin_, http::Timeouts(), connections_, parts_.memory};
  std::string url_;
  net::Task<> accepting_;
  /// Goes before the listener closes, since the next gateway at this address uses the same file.
  std::optional<admin::TokenFile> token_file_;
};

}  // namespace semel::cli
