#pragma once

#include "core/job.hpp"
#include "core/policy.hpp"
#include "http/fetch.hpp"

namespace semel::jobs {

/// The part of a route that work in the background goes by. docs/settings.md describes each member.
struct Terms {
  core::Policy policy;
  std::optional<http::Url> reconcile;
  std::string reconcile_token;
  /// Set if its operations are jobs.
  std::shared_ptr<const core::Plan> plan;
  /// For `https://` URLs.
  std::optional<net::TlsContext> tls;
};

}  // namespace semel::jobs
