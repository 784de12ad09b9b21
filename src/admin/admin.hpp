#pragma once

#include "http/server.hpp"

namespace semel::admin {

/// Answers on the admin listener.
class Admin final : public http::Handler {
 public:
  /// From now on `/readyz` fails, so that load balancers send nothing more.
  void announce_drain() { ready_ = false; }

  net::Task<> handle(http::Exchange& exchange) override;
  void refuse(http::Exchange& exchange, http::Error error) override;

 private:
  bool ready_ = true;
};

}  // namespace semel::admin
