#pragma once

#include <map>

#include "core/saga.hpp"
#include "core/trace.hpp"
#include "jobs/terms.hpp"

namespace semel::jobs {

/// Makes jobs' calls, from one loop.
class Caller : Pinned {
 public:
  struct Errand {
    const core::OperationId& id;
    const core::Record& record;
    const core::Job& job;
    /// The job's request, unsealed.
    std::string_view payload;
    const Terms& terms;
    /// Null if tracing is off.
    core::Tracer* tracer;
    /// Is asked right before the first byte goes out.
    std::function<bool()> lease_holds;
  };

  /// Makes the job's present call once.
  net::Task<core::Heard> call(const Errand& errand);

  /// Running calls keep their connections. For when the certificates may have changed.
  void start_afresh() { clients_.clear(); }

 private:
  net::Task<core::Heard> send(const Errand& errand, std::string_view url_text, http::Ask ask,
                              std::string_view target = "");
  std::shared_ptr<http::Client> client_for(const http::Url& url, const Terms& terms);

  std::map<std::string, std::shared_ptr<http::Client>> clients_;
};

}  // namespace semel::jobs
